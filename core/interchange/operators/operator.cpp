#include "core/interchange/operators/operator.h"

#include <cmath>
#include <set>

#include <fmt/core.h>

namespace tl::interchange {
namespace {

/// The ends of 64-bit integers stand for "all the way". They are brought in, so that sums of them fit.
std::int64_t wholeOf(double number) {
    constexpr double kFar = 0x1p40;
    return static_cast<std::int64_t>(std::isnan(number) ? 0 : std::clamp(number, -kFar, kFar));
}

}  // namespace

bool Call::hasInput(std::size_t index) const {
    return index < inputs_.size() && inputs_[index] && inputs_[index]->count() > 0;
}

const GraphTensor& Call::input(std::size_t index) const {
    if (index >= inputs_.size() || !inputs_[index]) {
        throw UserError(fmt::format("its input {} is missing", index + 1));
    }
    return *inputs_[index];
}

std::vector<GraphTensor> Call::inputs() const {
    std::vector all{input()};
    while (all.size() < inputs_.size()) {
        all.push_back(input(all.size()));
    }
    return all;
}

const Constant& Call::known(std::size_t index, std::string_view what) const {
    if (!input(index).constant) {
        throw UserError(fmt::format(
            "its {} must follow from weights, shapes and loaded files, but here from the data", what));
    }
    return *input(index).constant;
}

double Call::number(std::string_view attribute, std::optional<double> usual) const {
    const std::vector<double> given =
        numbers(attribute).value_or(std::vector<double>(usual ? 1 : 0, usual.value_or(0)));
    if (given.size() != 1) {
        throw UserError(fmt::format("it needs one number as its {}", attribute));
    }
    return given.front();
}

std::int64_t Call::whole(std::string_view attribute, std::optional<double> usual) const {
    return wholeOf(number(attribute, usual));
}

std::string Call::text(std::string_view attribute, std::string_view usual) const {
    return has(attribute) ? node_->attributes.find(attribute)->second.text.value_or("") : std::string(usual);
}

const Constant& Call::tensor(std::string_view attribute) const {
    if (!has(attribute) || !node_->attributes.find(attribute)->second.tensor) {
        throw UserError(fmt::format("its {} is no tensor of a type that can be read", attribute));
    }
    return *node_->attributes.find(attribute)->second.tensor;
}

std::optional<std::vector<double>> Call::numbers(std::string_view attribute,
                                                 std::optional<std::size_t> index) const {
    if (has(attribute)) {
        return node_->attributes.find(attribute)->second.numbers.value_or(std::vector<double>());
    }
    if (!index || *index >= inputs_.size() || !inputs_[*index]) {
        return std::nullopt;
    }
    builder_->folder().charge(input(*index).count(), sizeof(double));
    return known(*index, attribute).values();
}

std::optional<Shape> Call::wholes(std::string_view attribute, std::optional<std::size_t> index) const {
    const std::optional<std::vector<double>> given = numbers(attribute, index);
    if (!given) {
        return std::nullopt;
    }
    Shape all(given->size());
    std::ranges::transform(*given, all.begin(), wholeOf);
    return all;
}

Shape Call::requiredWholes(std::string_view attribute, std::optional<std::size_t> index) const {
    if (std::optional<Shape> given = wholes(attribute, index)) {
        return std::move(*given);
    }
    throw UserError(fmt::format("it has no {}", attribute));
}

Shape Call::wholes(std::string_view attribute, std::size_t count, std::int64_t usual) const {
    constexpr std::int64_t kLargest = 1 << 24;
    const Shape given = wholes(attribute).value_or(Shape(count, usual));
    if (given.size() != count ||
        std::ranges::any_of(given, [=](std::int64_t each) { return each < usual || each > kLargest; })) {
        throw UserError(
            fmt::format("it needs {} numbers from {} to {} as its {}", count, usual, kLargest, attribute));
    }
    return given;
}

std::size_t Call::axis(std::optional<double> usual) const {
    return axisOf(whole("axis", usual), input().rank());
}

std::size_t axisOf(std::int64_t axis, std::size_t rank) {
    const auto count = static_cast<std::int64_t>(rank);
    if (axis < -count || axis >= count) {
        throw UserError(fmt::format("it names axis {} of a tensor that has {}", axis, rank));
    }
    return axis < 0 ? axis + count : axis;
}

AxisOrder axesOf(const Shape& axes, std::size_t rank) {
    AxisOrder all(axes.size());
    std::ranges::transform(axes, all.begin(), [=](std::int64_t axis) { return axisOf(axis, rank); });
    if (std::set(all.begin(), all.end()).size() != all.size()) {
        throw UserError("it names an axis twice");
    }
    return all;
}

void refuseValue(std::string_view attribute, std::string_view value) {
    throw UserError(fmt::format("{}={} is not supported", attribute, value));
}

const Operator* findOperator(std::string_view name) {
    static const std::map<std::string_view, Operator> all = [] {
        std::map<std::string_view, Operator> byName;
        for (const auto family : {arithmeticOperators, reductionOperators, shapeOperators, indexingOperators,
                                  productOperators, poolingOperators, resizeOperators}) {
            std::ranges::for_each(family(), [&](const Operator& each) { byName.emplace(each.name, each); });
        }
        return byName;
    }();
    const auto found = all.find(name);
    return found != all.end() ? &found->second : nullptr;
}

}  // namespace tl::interchange
