#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace tl {

/// The faults that a client treats in a way of its own.
enum class ErrorKind { Other, NeedsRawOptions, NeedsEntry, NeedsLibrary };

/// A change to the chain that mends a step's fault. The window offers it as a button, and commands print it.
struct Remedy {
    enum class Kind { InsertSteps, SetValue };

    Kind kind = Kind::InsertSteps;
    /// Each as `--step` takes it, or one "key=value".
    std::vector<std::string> texts;
    /// The input of the step that new steps go into.
    std::size_t input = 0;

    static Remedy inserting(std::string step, std::size_t input = 0) {
        return {Kind::InsertSteps, {std::move(step)}, input};
    }
    static Remedy setting(std::string value) { return {Kind::SetValue, {std::move(value)}}; }
};

/// A bad file, parameter or request. The message names the cause and, where it can, the remedy.
class UserError : public std::runtime_error {
public:
    explicit UserError(const std::string& message, ErrorKind kind = ErrorKind::Other)
        : std::runtime_error(message), kind_(kind) {}
    UserError(const std::string& message, const Remedy& remedy)
        : std::runtime_error(message), remedy_(std::make_shared<const Remedy>(remedy)) {}

    ErrorKind kind() const { return kind_; }
    /// Null where none is known.
    const std::shared_ptr<const Remedy>& remedy() const { return remedy_; }

private:
    ErrorKind kind_ = ErrorKind::Other;
    std::shared_ptr<const Remedy> remedy_;
};

/// A device failed to build, allocate or run something that was valid.
class DeviceError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Work was abandoned on request.
class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("cancelled") {}
};

}  // namespace tl
