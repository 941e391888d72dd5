#include "core/pipeline/pipeline.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/base/json.h"
#include "core/base/number_text.h"

namespace tl {

namespace {

void checkName(const std::string& name) {
    constexpr std::size_t kLongestName = 200;
    if (!isUtf8(name)) {
        throw UserError("a step's name must be UTF-8");
    }
    const bool hasControls = std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; });
    if (name.empty() || name.size() > kLongestName || hasControls || name.front() == ' ' ||
        name.back() == ' ' || name.find_first_of(",=/\\*#\"") != std::string::npos) {
        throw UserError(
            fmt::format("'{}' cannot be a step's name: it has 1 to {} bytes, no space at its ends, and none "
                        "of , = / \\ * # \"",
                        name, kLongestName));
    }
    if (const std::optional<double> number = numberFrom<double>(name); number && std::isfinite(*number)) {
        throw UserError(
            fmt::format("'{}' cannot be a step's name, since a number stands for a position", name));
    }
}

void requireFreeKey(const Values& values, const char* key) {
    if (values.contains(key)) {
        throw UserError(
            fmt::format("the kernel's own parameter '{}' is in the way; rename it in the file", key));
    }
}

}  // namespace

void Step::setName(const std::string& name) {
    if (name == kInputName) {
        throw UserError("'input' is the name of the chain's input; give the step another");
    }
    if (!name.empty()) {
        checkName(name);
        requireFreeKey(values_, "name");
    }
    name_ = name;
}

void Step::setFrom(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        checkName(name);
        requireFreeKey(values_, "from");
    }
    if (const std::size_t most = operation_->mostInputs; names.size() > most) {
        throw UserError(most == 0 ? "it reads no other step, so it takes no 'from'"
                                  : fmt::format("from names {} inputs, but it takes {}{}", names.size(),
                                                most == 1 ? "" : "at most ", most));
    }
    from_ = names;
}

Step Step::suiting(const Operation& operation, const std::optional<TensorDesc>& input, const Preset* start) {
    Step step(operation);
    if (start) {
        step.applyPreset(*start);
    } else if (input && operation.suggest) {
        step.applyPreset({.values = operation.suggest(*input)});
    }
    return step;
}

void Step::set(std::string_view key, Value value) {
    const Parameter& parameter = operation_->parameter(key);
    Value valid = parameter.validated(std::move(value));
    if (valid == parameter.fallback) {
        reset(key);
    } else {
        values_.insert_or_assign(std::string(key), std::move(valid));
    }
}

void Step::reset(std::string_view key) {
    values_.erase(std::string(key));
}

void Step::applyPreset(const Preset& preset) {
    for (const Preset& other : operation_->presets) {
        for (const auto& [key, value] : other.values) {
            reset(key);
        }
    }
    for (const auto& [key, value] : preset.values) {
        set(key, value);
    }
}

const Preset* Step::matchingPreset() const {
    const auto found = std::ranges::find_if(operation_->presets, [this](const Preset& preset) {
        Step applied = *this;
        applied.applyPreset(preset);
        return applied == *this;
    });
    return found != operation_->presets.end() ? &*found : nullptr;
}

Step Step::withoutFolders() const {
    Step step = *this;
    // A kernel's source goes with the text of the files that it includes.
    std::erase_if(step.values_,
                  [](const auto& each) { return std::holds_alternative<Folders>(each.second); });
    for (auto& [key, value] : step.values_) {
        if (auto* array = std::get_if<Asset>(&value)) {
            array->path = std::filesystem::path(array->path).filename();
        }
    }
    return step;
}

std::string withStem(std::string pattern, const std::filesystem::path& file) {
    const std::string stem = file.stem();
    for (std::size_t at = pattern.find(kStemMark); at != std::string::npos;
         at = pattern.find(kStemMark, at + stem.size())) {
        pattern.replace(at, kStemMark.size(), stem);
    }
    return pattern;
}

Pipeline Pipeline::forInput(const std::filesystem::path& file) const {
    Pipeline pipeline = *this;
    for (Step& step : pipeline.steps) {
        for (const auto& [key, value] : Values(step.values())) {
            if (step.operation().parameter(key).kind == ParameterKind::TensorFile) {
                const auto& named = std::get<Asset>(value);
                step.set(key, Asset{withStem(named.path, file), withStem(named.entry, file)});
            }
        }
    }
    return pipeline;
}

void Pipeline::checkStepCount(std::size_t count) {
    if (count > kMaxSteps) {
        throw UserError(fmt::format("the chain has {} steps; the limit is {}", count, kMaxSteps));
    }
}

}  // namespace tl
