// The operators that sum along axes: reductions, normalisations and softmax.
#include <numeric>

#include <fmt/core.h>

#include "core/interchange/operators/operator.h"
#include "core/interchange/operators/pictures.h"
#include "core/ops/operation_list.h"

namespace tl::interchange {
namespace {

/// The type of a value in between that stays f32, whatever the precision.
constexpr StoredType kWide = StoredType::F64;

AxisOrder axesFrom(std::size_t first, const GraphTensor& tensor) {
    AxisOrder axes = plainOrder(tensor.rank());
    std::erase_if(axes, [=](std::size_t axis) { return axis < first; });
    return axes;
}

GraphTensor withoutAxes(const Call& call, const GraphTensor& reduced, const AxisOrder& axes) {
    AxisOrder kept = plainOrder(reduced.rank());
    std::erase_if(kept, [&](std::size_t axis) {
        return call.whole("keepdims", 1) == 0 && std::ranges::count(axes, axis) > 0;
    });
    return reshape(call.steps(), reduced, inOrder(reduced.shape, kept));
}

/// The mean of each feature map of a network is one pooling step, where a reduction would take up to three
/// launches.
GraphTensor reduceOrPool(StepBuilder& steps, std::string_view kind, const GraphTensor& x,
                         const AxisOrder& axes) {
    constexpr std::int64_t kMostPixels = 12544;
    const bool isFeatureMaps = isFloatType(x.type) && x.type != kWide && !x.constant &&
                               x.order == AxisOrder{0, 2, 3, 1} && x.count() > 0 && x.shape[1] % 8 == 0 &&
                               x.shape[2] * x.shape[3] <= kMostPixels;
    if (kind == "mean" && isFeatureMaps && std::ranges::is_permutation(axes, AxisOrder{2, 3})) {
        return onPicture(steps, operations::pool(),
                         {{"kind", "average"}, {"window", pairValue(x.shape[2], x.shape[3])}}, x);
    }
    return reduce(steps, kind, x, axes);
}

/// `before` is a formula for each element, and `after` one for each result. Either may be empty.
Operator reduction(std::string_view name, std::string_view kind, std::string_view before = {},
                   std::string_view after = {}) {
    return {name, {"axes", "keepdims", "noop_with_empty_axes"}, [=](const Call& call) {
                const GraphTensor& x = call.input();
                AxisOrder axes = axesOf(call.wholes("axes", 1).value_or(Shape()), x.rank());
                axes = axes.empty() && call.whole("noop_with_empty_axes", 0) == 0 ? axesFrom(0, x) : axes;
                GraphTensor result = reduceOrPool(
                    call.steps(), kind, before.empty() ? x : compute(call.steps(), before, {x}, kWide), axes);
                result = after.empty() ? result : compute(call.steps(), after, {result}, kWide);
                result = isFloatType(x.type) || result.type == x.type
                             ? withType(call.steps(), result, x.type)
                             : compute(call.steps(), "trunc({0})", {result}, x.type);
                return Outputs{withoutAxes(call, result, axes)};
            }};
}

/// Models use it to count the elements of a shape.
Outputs reduceProduct(const Call& call) {
    const std::vector<double> values = call.known(0, "input").values();
    if (call.input().rank() != 1) {
        throw UserError("it is supported only on a list");
    }
    const double product = std::reduce(values.begin(), values.end(), 1.0, std::multiplies());
    return {
        withoutAxes(call, GraphTensor::of(Constant::of(call.input().type, {1}, std::array{product})), {0})};
}

Outputs argMax(const Call& call) {
    if (call.whole("select_last_index", 0) != 0) {
        refuseValue("select_last_index", "1");
    }
    return {withoutAxes(call, reduce(call.steps(), "argmax", call.input(), {call.axis(0)}), {call.axis(0)})};
}

Operator globalPooling(std::string_view name, std::string_view kind) {
    return {name, {}, [=](const Call& call) {
                const GraphTensor& x = call.input();
                return Outputs{
                    withType(call.steps(), reduceOrPool(call.steps(), kind, x, axesFrom(2, x)), x.type)};
            }};
}

GraphTensor epsilonOf(const Call& call) {
    return GraphTensor::scalar(call.number("epsilon", 1e-5));
}

/// An input with one value for each channel, shaped so that it broadcasts over the first input.
GraphTensor perChannel(const Call& call, std::size_t index) {
    Shape shape(std::max<std::size_t>(call.input().rank(), 2) - 1, 1);
    shape.front() = call.input().shape.at(axisOf(1, call.input().rank()));
    return reshape(call.steps(), call.input(index), shape);
}

struct Standardized {
    GraphTensor values;
    GraphTensor mean;
    GraphTensor deviation;
};

Standardized standardize(const Call& call, const GraphTensor& x, const AxisOrder& axes) {
    const GraphTensor mean = reduce(call.steps(), "mean", x, axes);
    const GraphTensor deviation = reduce(call.steps(), "std", x, axes);
    return {compute(call.steps(), "({0} - {1}) / sqrt({2} * {2} + {3})",
                    {x, mean, deviation, epsilonOf(call)}, kWide),
            mean, deviation};
}

GraphTensor scaleAndShift(const Call& call, const GraphTensor& x, const GraphTensor& scale,
                          const GraphTensor& shift) {
    return compute(call.steps(), "{0} * {1} + {2}", {x, scale, shift}, call.input().type);
}

struct ChannelMap {
    GraphTensor scale;
    GraphTensor shift;
};

ChannelMap batchNormOf(const Call& call) {
    if (call.whole("training_mode", 0) != 0 || call.whole("spatial", 1) != 1) {
        throw UserError("only its form for inference is supported");
    }
    const GraphTensor scale = compute(call.steps(), "{0} / sqrt({1} + {2})",
                                      {perChannel(call, 1), perChannel(call, 4), epsilonOf(call)}, kWide);
    return {scale, compute(call.steps(), "{0} - {1} * {2}", {perChannel(call, 2), perChannel(call, 3), scale},
                           kWide)};
}

Outputs batchNormalization(const Call& call) {
    const auto [scale, shift] = batchNormOf(call);
    return {scaleAndShift(call, call.input(), scale, shift)};
}

std::optional<GraphTensor> foldedBatchNormalization(const Call& call) {
    const auto [scale, shift] = batchNormOf(call);
    if (!scale.constant || !shift.constant) {
        return std::nullopt;
    }
    return foldIntoConvolution(call.steps(), call.input(), scale.constant->values(),
                               shift.constant->values());
}

Outputs instanceNormalization(const Call& call) {
    const GraphTensor& x = call.input();
    return {scaleAndShift(call, standardize(call, x, axesFrom(2, x)).values, perChannel(call, 1),
                          perChannel(call, 2))};
}

Outputs groupNormalization(const Call& call) {
    const GraphTensor& x = call.input();
    const std::int64_t groups = std::max<std::int64_t>(1, call.whole("num_groups"));
    Shape grouped = x.shape;
    grouped[axisOf(1, x.rank())] /= groups;
    grouped.insert(grouped.begin() + 1, groups);
    const GraphTensor split = reshape(call.steps(), x, grouped);
    const GraphTensor standard =
        reshape(call.steps(), standardize(call, split, axesFrom(2, split)).values, x.shape);
    return {scaleAndShift(call, standard, perChannel(call, 1), perChannel(call, 2))};
}

Outputs layerNormalization(const Call& call) {
    const GraphTensor& x = call.input();
    const Standardized standard = standardize(call, x, axesFrom(call.axis(-1), x));
    Outputs outputs{scaleAndShift(call, standard.values, call.input(1),
                                  call.hasInput(2) ? call.input(2) : GraphTensor::scalar(0))};
    if (call.outputCount() > 1) {
        outputs.insert(outputs.end(), {standard.mean, compute(call.steps(), "1 / sqrt({0} * {0} + {1})",
                                                              {standard.deviation, epsilonOf(call)}, kWide)});
    }
    return outputs;
}

/// Before opset 13, all axes from the named one on count as one.
std::pair<GraphTensor, std::size_t> linesOf(const Call& call) {
    const GraphTensor& x = call.input();
    const std::size_t axis = call.axis(call.opset() < 13 ? 1 : -1);
    if (call.opset() >= 13 || axis + 1 == x.rank()) {
        return {x, axis};
    }
    return {reshape(call.steps(), x, {productOf(x.shape, 0, axis), productOf(x.shape, axis, x.rank())}), 1};
}

Outputs softmax(const Call& call) {
    const auto [x, axis] = linesOf(call);
    if (!isFloatType(x.type)) {
        throw UserError("it takes floats");
    }
    return {reshape(call.steps(),
                    alongRows(call.steps(), operations::softmax(), {{"axis", "h"}}, x, axis, x.shape[axis]),
                    call.input().shape)};
}

Outputs logSoftmax(const Call& call) {
    const auto [x, axis] = linesOf(call);
    StepBuilder& steps = call.steps();
    const GraphTensor largest = reduce(steps, "max", x, {axis});
    const GraphTensor sum =
        reduce(steps, "sum", compute(steps, "exp({0} - {1})", {x, largest}, kWide), {axis});
    return {reshape(steps, compute(steps, "{0} - {1} - log({2})", {x, largest, sum}, x.type),
                    call.input().shape)};
}

}  // namespace

std::vector<Operator> reductionOperators() {
    // Sums of squares and of exponentials lose more in other runtimes than one rounding.
    constexpr double kNormalizingError = 4e-6;
    return {reduction("ReduceMean", "mean"),
            reduction("ReduceSum", "sum"),
            reduction("ReduceMax", "max"),
            reduction("ReduceMin", "min"),
            reduction("ReduceL1", "sum", "abs({0})"),
            reduction("ReduceL2", "sum", "{0} * {0}", "sqrt({0})"),
            reduction("ReduceSumSquare", "sum", "{0} * {0}"),
            {"ReduceProd", {"axes", "keepdims", "noop_with_empty_axes"}, reduceProduct},
            {"ArgMax", {"axis", "keepdims", "select_last_index"}, argMax},
            globalPooling("GlobalAveragePool", "mean"),
            globalPooling("GlobalMaxPool", "max"),
            {"BatchNormalization",
             {"epsilon", "momentum", "spatial", "training_mode"},
             batchNormalization,
             0,
             foldedBatchNormalization},
            {"InstanceNormalization", {"epsilon"}, instanceNormalization, kNormalizingError},
            {"GroupNormalization",
             {"epsilon", "num_groups", "stash_type"},
             groupNormalization,
             kNormalizingError},
            {"LayerNormalization", {"axis", "epsilon", "stash_type"}, layerNormalization, kNormalizingError},
            {"Softmax", {"axis"}, softmax, 1e-9},
            {"LogSoftmax", {"axis"}, logSoftmax, kNormalizingError}};
}

}  // namespace tl::interchange
