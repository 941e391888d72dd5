// The operators that make constants, or change only a tensor's shape.
#include <cmath>

#include <fmt/format.h>

#include "core/interchange/operators/operator.h"

namespace tl::interchange {
namespace {

Outputs constant(const Call& call) {
    for (const std::string_view name : {"value_float", "value_floats", "value_int", "value_ints"}) {
        if (const std::optional<std::vector<double>> numbers = call.numbers(name);
            numbers && (name.ends_with('s') || numbers->size() == 1)) {
            return {GraphTensor::of(
                Constant::of(name.starts_with("value_int") ? StoredType::S64 : StoredType::F32,
                             name.ends_with('s') ? Shape{std::ssize(*numbers)} : Shape(), *numbers))};
        }
    }
    return {GraphTensor::of(call.tensor("value"))};
}

Outputs constantOfShape(const Call& call) {
    const GraphTensor value =
        call.has("value") ? GraphTensor::of(call.tensor("value")) : GraphTensor::scalar(0);
    return {broadcastTo(call.steps(), reshape(call.steps(), value, {}), call.requiredWholes("shape", 0))};
}

Outputs range(const Call& call) {
    const auto scalarAt = [&](std::size_t index) {
        return reshape(call.steps(), GraphTensor::of(call.known(index, "start, limit and delta")), {})
            .constant->at(0);
    };
    const double start = scalarAt(0);
    const double delta = scalarAt(2);
    const double count = std::max(0.0, std::ceil((scalarAt(1) - start) / delta));
    if (delta == 0 || count > 0x1p40) {
        throw UserError("it never reaches its limit");
    }
    return {GraphTensor::of(call.steps().folder().generate(
        call.input().type, {static_cast<std::int64_t>(count)},
        [=](std::int64_t i) { return start + static_cast<double>(i) * delta; }))};
}

Outputs shapeOf(const Call& call) {
    const Shape& shape = call.input().shape;
    const auto placeOf = [rank = std::ssize(shape)](std::int64_t axis) {
        return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    const std::int64_t start = placeOf(call.whole("start", 0));
    return {GraphTensor::list(
        {shape.begin() + start, shape.begin() + std::max(start, placeOf(call.whole("end", kMaxRank)))})};
}

Outputs reshapeTo(const Call& call) {
    const GraphTensor& x = call.input();
    Shape shape = call.requiredWholes("shape", 1);
    for (std::size_t axis = 0; axis < std::min(shape.size(), x.rank()) && call.whole("allowzero", 0) == 0;
         ++axis) {
        shape[axis] = shape[axis] == 0 ? x.shape[axis] : shape[axis];
    }
    if (const auto rest = std::ranges::find(shape, -1); rest != shape.end()) {
        *rest = 1;
        checkShape(shape);
        *rest = x.count() / std::max<std::int64_t>(1, tl::productOf(shape));
    }
    return {reshape(call.steps(), x, shape)};
}

Outputs flatten(const Call& call) {
    const GraphTensor& x = call.input();
    const std::size_t axis = call.whole("axis", 1) == std::ssize(x.shape) ? x.rank() : call.axis(1);
    return {reshape(call.steps(), x, {productOf(x.shape, 0, axis), productOf(x.shape, axis, x.rank())})};
}

Outputs squeeze(const Call& call) {
    const GraphTensor& x = call.input();
    const AxisOrder axes = axesOf(call.wholes("axes", 1).value_or(Shape()), x.rank());
    AxisOrder kept = plainOrder(x.rank());
    std::erase_if(kept, [&](std::size_t axis) {
        return axes.empty() ? x.shape[axis] == 1 : std::ranges::count(axes, axis) > 0;
    });
    return {reshape(call.steps(), x, inOrder(x.shape, kept))};
}

Outputs unsqueeze(const Call& call) {
    Shape shape = call.input().shape;
    const Shape given = call.requiredWholes("axes", 1);
    checkShape(Shape(shape.size() + given.size(), 1));
    AxisOrder axes = axesOf(given, shape.size() + given.size());
    std::ranges::sort(axes);
    for (const std::size_t axis : axes) {
        shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    }
    return {reshape(call.steps(), call.input(), shape)};
}

Outputs transposeAxes(const Call& call) {
    AxisOrder reversed = plainOrder(call.input().rank());
    std::ranges::reverse(reversed);
    return {transpose(call.steps(), call.input(),
                      call.has("perm") ? axesOf(call.requiredWholes("perm"), reversed.size()) : reversed)};
}

}  // namespace

std::vector<Operator> shapeOperators() {
    return {
        {"Constant", {"value", "value_float", "value_floats", "value_int", "value_ints"}, constant},
        {"ConstantOfShape", {"value"}, constantOfShape},
        {"Range", {}, range},
        {"Shape", {"start", "end"}, shapeOf},
        {"Size",
         {},
         [](const Call& call) {
             return Outputs{GraphTensor::scalar(static_cast<double>(call.input().count()), StoredType::S64)};
         }},
        {"Reshape", {"allowzero"}, reshapeTo},
        {"Flatten", {"axis"}, flatten},
        {"Squeeze", {"axes"}, squeeze},
        {"Unsqueeze", {"axes"}, unsqueeze},
        {"Transpose", {"perm"}, transposeAxes}};
}

}  // namespace tl::interchange
