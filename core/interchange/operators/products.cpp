// Convolutions and matrix products.
#include <fmt/core.h>

#include "core/interchange/operators/pictures.h"
#include "core/ops/common/broadcasting.h"
#include "core/ops/operation_list.h"

namespace tl::interchange {
namespace {

std::vector<WindowAxis> kernelWindowOf(const Call& call) {
    const Shape& shape = call.input(1).shape;
    if (shape.size() != 3 && shape.size() != 4) {
        throw UserError(
            fmt::format("it is supported along one axis or two, but its weights are {}", formatShape(shape)));
    }
    return windowOf(call, {shape.begin() + 2, shape.end()});
}

Values layerValues(const Call& call, const std::vector<WindowAxis>& window) {
    const Constant& weights = call.known(1, "weights");
    const Shape& shape = weights.shape();
    Values values = windowValues(window);
    values.insert(
        {{"weights", call.steps().weightsOf(
                         weights, {shape[0], shape[1], window.size() > 1 ? shape[2] : 1, shape.back()})},
         {"dilations", pairOf(window, &WindowAxis::dilation)},
         {"groups", call.number("group", 1)}});
    if (call.hasInput(2)) {
        values["bias"] = call.numbers("bias", 2).value();
    }
    return values;
}

Outputs convolution(const Call& call) {
    return {
        onPicture(call.steps(), operations::conv2d(), layerValues(call, kernelWindowOf(call)), call.input())};
}

Outputs transposedConvolution(const Call& call) {
    std::vector<WindowAxis> window = kernelWindowOf(call);
    Shape further = call.wholes("output_padding", window.size(), 0);
    const Shape wanted = call.wholes("output_shape").value_or(Shape());
    const std::string rule = call.text("auto_pad", "NOTSET");
    for (std::size_t i = 0; i < window.size() && (wanted.size() >= window.size() || rule.starts_with("SAME"));
         ++i) {
        WindowAxis& axis = window[i];
        const std::int64_t length = wanted.size() >= window.size() ? wanted[wanted.size() - window.size() + i]
                                                                   : axis.length * axis.stride;
        const std::int64_t excess = (axis.length - 1) * axis.stride + axis.reach() + further[i] - length;
        axis.pad(std::max<std::int64_t>(0, excess), rule == "SAME_UPPER");
        further[i] -= std::min<std::int64_t>(0, excess);
    }
    Values values = layerValues(call, window);
    values["output_padding"] = pairValue(further.size() > 1 ? further[0] : 0, further.back());
    return {onPicture(call.steps(), operations::convTranspose2d(), values, call.input())};
}

/// A product with a matrix of weights is a 1×1 convolution, whose kernels pack those once.
GraphTensor timesWeights(StepBuilder& steps, const GraphTensor& x, const Constant& weights, bool isTransposed,
                         Values values) {
    AxisOrder order = x.order;
    std::erase(order, x.rank() - 1);
    order.push_back(x.rank() - 1);
    // The formulas after it see the same four axes, and so can run in its kernel.
    const Shape memory = withRank(inOrder(x.shape, order), kAllAxes.size());
    Shape picture(memory.end() - kAllAxes.size(), memory.end());
    picture.front() = productOf(memory, 0, memory.size() + 1 - kAllAxes.size());
    const int pixels = steps.view(steps.storedNodeOf(x, order), picture);
    const Shape& matrix = weights.shape();
    values["weights"] =
        steps.weightsOf(weights, isTransposed ? Shape{matrix[0], matrix[1], 1, 1} : withRank(matrix, 4));
    values["weights_layout"] = isTransposed ? "oihw" : "hwio";
    GraphTensor result = x.movedTo(steps.add(operations::conv2d(), values, {pixels}), x.shape);
    result.shape.back() = matrix[isTransposed ? 0 : 1];
    result.order = order;
    return result;
}

GraphTensor product(StepBuilder& steps, const GraphTensor& a, const GraphTensor& b) {
    const auto stackOf = [&](const GraphTensor& x) {
        return steps.view(steps.storedNodeOf(x, plainOrder(x.rank())), x.shape, lettersFor(x.rank()));
    };
    const int node = steps.add(operations::matmul(), {}, {stackOf(a), stackOf(b)});
    const Shape shape = steps.descAt(node).shape();
    return withType(steps, {StoredType::F64, shape, node, plainOrder(shape.size())}, a.type);
}

bool takesWeights(const GraphTensor& a, const GraphTensor& b) {
    return isFloatType(a.type) && a.rank() > 0 && b.rank() == 2 && b.constant;
}

Outputs matMul(const Call& call) {
    const GraphTensor& a = call.input(0);
    const GraphTensor& b = call.input(1);
    return {takesWeights(a, b) ? timesWeights(call.steps(), a, *b.constant, false, {})
                               : product(call.steps(), a, b)};
}

Outputs gemm(const Call& call) {
    StepBuilder& steps = call.steps();
    const GraphTensor a =
        transpose(steps, call.input(0), call.whole("transA", 0) != 0 ? AxisOrder{1, 0} : AxisOrder{0, 1});
    const GraphTensor& b = call.input(1);
    const bool transposesB = call.whole("transB", 0) != 0;
    const GraphTensor c = call.hasInput(2) ? call.input(2) : GraphTensor::scalar(0);
    const double alpha = call.number("alpha", 1);
    const double beta = call.number("beta", 1);
    if (takesWeights(a, b) && alpha == 1 && beta == 1 && c.constant &&
        withRank(c.shape, 1).back() == c.count()) {
        return {timesWeights(steps, a, *b.constant, transposesB, {{"bias", c.constant->values()}})};
    }
    const GraphTensor both =
        takesWeights(a, b)
            ? timesWeights(steps, a, *b.constant, transposesB, {})
            : product(steps, a, transpose(steps, b, transposesB ? AxisOrder{1, 0} : AxisOrder{0, 1}));
    return {compute(steps, "{0} * {2} + {1} * {3}",
                    {both, c, GraphTensor::scalar(alpha), GraphTensor::scalar(beta)}, a.type)};
}

}  // namespace

std::vector<Operator> productOperators() {
    return {{"Conv", {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}, convolution},
            {"ConvTranspose",
             {"auto_pad", "dilations", "group", "kernel_shape", "output_padding", "output_shape", "pads",
              "strides"},
             transposedConvolution},
            {"MatMul", {}, matMul},
            {"Gemm", {"alpha", "beta", "transA", "transB"}, gemm}};
}

}  // namespace tl::interchange
