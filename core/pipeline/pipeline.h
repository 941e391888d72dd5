#pragma once

#include <filesystem>

#include "core/io/common/input_options.h"
#include "core/ops/operation.h"
#include "core/ops/view/view_settings.h"

namespace tl {

/// What `from` calls the chain's input.
inline constexpr std::string_view kInputName = "input";

/// An operation with values that its table accepts. Whether they suit an input shows when it is prepared.
class Step {
public:
    explicit Step(const Operation& operation) : operation_(&operation) {}
    /// A step as "Add step" makes it: `start`, or else the values that suit `input`.
    static Step suiting(const Operation& operation, const std::optional<TensorDesc>& input,
                        const Preset* start = nullptr);

    const Operation& operation() const { return *operation_; }
    /// Only those that differ from a constant default.
    const Values& values() const { return values_; }
    /// Empty where it has none.
    const std::string& name() const { return name_; }
    /// The names of the earlier steps that it reads. Without any, it reads the step before it.
    const std::vector<std::string>& from() const { return from_; }
    bool isEnabled() const { return isEnabled_; }
    bool isModel() const { return isEnabled_ && operation_->prepare == nullptr; }
    bool runsUsersCode() const { return isEnabled_ && operation_->runsUsersCode; }

    /// Throws UserError for an unknown key or a value that the parameter does not take.
    void set(std::string_view key, Value value);
    /// Back to the default.
    void reset(std::string_view key);
    /// Also resets the keys that only other presets set.
    void applyPreset(const Preset& preset);
    /// The preset whose values these are, or null.
    const Preset* matchingPreset() const;
    // These two throw UserError for what cannot be a name. Whether the names fit the chain shows when it is
    // prepared.
    void setName(const std::string& name);
    void setFrom(const std::vector<std::string>& names);
    void setEnabled(bool isEnabled) { isEnabled_ = isEnabled; }

    /// With each file under its base name, for what is sent to others.
    Step withoutFolders() const;

    bool operator==(const Step&) const = default;

private:
    const Operation* operation_;
    Values values_;
    std::string name_;
    std::vector<std::string> from_;
    bool isEnabled_ = true;
};

/// `pattern` with the stem of `file` in place of each "{name}".
std::string withStem(std::string pattern, const std::filesystem::path& file);
inline constexpr std::string_view kStemMark = "{name}";

struct Pipeline {
    static constexpr std::size_t kMaxSteps = 256;
    /// Throws UserError past the limit.
    static void checkStepCount(std::size_t count);

    InputOptions input;
    std::vector<Step> steps;
    ViewSettings view;

    /// With the stem of that file in place of "{name}" in the files that its steps name.
    Pipeline forInput(const std::filesystem::path& file) const;

    bool operator==(const Pipeline&) const = default;
};

}  // namespace tl
