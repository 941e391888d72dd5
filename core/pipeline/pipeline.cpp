#include "core/pipeline/pipeline.h"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/base/errors.h"

namespace tl {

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
    for (auto& [key, value] : step.values_) {
        if (auto* array = std::get_if<ArrayValue>(&value)) {
            array->path = std::filesystem::path(array->path).filename();
        }
    }
    return step;
}

void Pipeline::checkStepCount(std::size_t count) {
    if (count > kMaxSteps) {
        throw UserError(fmt::format("the chain has {} steps; the limit is {}", count, kMaxSteps));
    }
}

}  // namespace tl
