#include "core/ops/arguments.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/ops/operation.h"

namespace tl {

Arguments::Arguments(const Operation& operation, Values values, std::vector<TensorDesc> inputs)
    : operation_(&operation), values_(std::move(values)), inputs_(std::move(inputs)) {}

bool Arguments::isSet(const Parameter& parameter) const {
    const auto found = values_.find(parameter.key);
    return found != values_.end() && found->second != parameter.fallback;
}

bool Arguments::uses(const Parameter& parameter) const {
    return operation_->conditionHolds(parameter, values_) &&
           (parameter.onlyIf == nullptr || parameter.onlyIf(*this));
}

void Arguments::allowOneOf(std::initializer_list<const Parameter*> parameters) const {
    std::vector<std::string_view> given;
    for (const Parameter* parameter : parameters) {
        if (isSet(*parameter)) {
            given.push_back(parameter->key);
        }
    }
    if (given.size() > 1) {
        throw UserError(fmt::format("{} exclude one another; keep one of them", fmt::join(given, " and ")));
    }
}

std::optional<Value> Arguments::value(const Parameter& parameter) const {
    if (const auto found = values_.find(parameter.key); found != values_.end()) {
        return found->second;
    }
    return parameter.derive ? parameter.derive(*this) : parameter.fallback;
}

std::optional<Interval> Arguments::slider(const Parameter& parameter) const {
    return parameter.deriveSlider ? parameter.deriveSlider(*this) : parameter.slider;
}

bool Arguments::flag(const Parameter& parameter) const {
    return std::get<bool>(value(parameter).value());
}

double Arguments::number(const Parameter& parameter) const {
    return std::get<double>(value(parameter).value());
}

int Arguments::whole(const Parameter& parameter) const {
    return static_cast<int>(number(parameter));
}

Pair Arguments::pair(const Parameter& parameter) const {
    const std::vector<double> list = numbers(parameter);
    return {static_cast<int>(list[0]), static_cast<int>(list[1])};
}

Sides Arguments::sides(const Parameter& parameter) const {
    const std::vector<double> list = numbers(parameter);
    return {static_cast<int>(list[0]), static_cast<int>(list[1]), static_cast<int>(list[2]),
            static_cast<int>(list[3])};
}

Interval Arguments::range(const Parameter& parameter) const {
    const std::vector<double> list = numbers(parameter);
    return {list[0], list[1]};
}

std::vector<double> Arguments::numbers(const Parameter& parameter) const {
    return std::get<std::vector<double>>(value(parameter).value());
}

std::vector<double> Arguments::perChannel(const Parameter& parameter) const {
    std::vector<double> values = numbers(parameter);
    if (values.size() != 1 && std::ssize(values) != input().size.c) {
        throw UserError(fmt::format(
            "{} has {} values but the input has {} channel{}; give one value, or one for each channel",
            parameter.key, values.size(), input().size.c, input().size.c == 1 ? "" : "s"));
    }
    values.resize(input().size.c, values.front());
    return values;
}

std::shared_ptr<const NumberArray> Arguments::array(const Parameter& parameter) const {
    const std::optional<Value> found = value(parameter);
    return found ? std::get<Asset>(*found).numbers : nullptr;
}

std::string Arguments::text(const Parameter& parameter) const {
    return std::get<std::string>(value(parameter).value());
}

DType Arguments::type(const Parameter& parameter) const {
    return parseDType(text(parameter));
}

bool Arguments::holdsChoice(const Parameter& parameter) const {
    return std::holds_alternative<std::string>(value(parameter).value());
}

int Arguments::choiceIndex(const Parameter& parameter) const {
    const std::string name = text(parameter);
    return static_cast<int>(std::ranges::find(parameter.choices, name) - parameter.choices.begin());
}

}  // namespace tl
