#include "core/ops/neural/convolution_weights.h"

#include <cfloat>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/base/memo.h"
#include "core/base/parallel.h"

namespace tl {
namespace {

float narrowed(double value, DType precision, std::string_view what) {
    const double rounded =
        precision == DType::F32 && std::abs(value) <= FLT_MAX ? value : roundTo(precision, value);
    if (std::isinf(rounded)) {
        throw UserError(
            fmt::format("{} holds {}, which is too large for {}", what, value, nameOf(precision)));
    }
    return static_cast<float>(rounded);
}

/// `stored` describes the source's values, and `weights` gives the order that they are put in.
RoundedWeights roundWeights(const Asset& source, const TensorDesc& stored, const WeightsReading& reading,
                            const ConvolutionWeights& weights) {
    RoundedWeights rounded{std::vector<float>(stored.elementCount()), std::vector<double>(weights.outputs)};
    const Dims strides = stored.strides();
    const Tensor* tensor = source.tensor ? &source.tensor->values : nullptr;
    const std::byte* bytes = tensor ? tensor->bytes().data() : nullptr;
    parallelFor(weights.outputs, [&](std::int64_t output) {
        const std::int64_t firstInput = reading.groupsInputs ? output / stored.size.n * weights.inputs : 0;
        double gain = 0;
        for (int tap = 0; tap < weights.height * weights.width; ++tap) {
            const int from = reading.flips ? weights.height * weights.width - 1 - tap : tap;
            std::int64_t index =
                Dims{output % stored.size.n, firstInput, from / weights.width, from % weights.width}.dot(
                    strides);
            for (float& weight :
                 std::span(rounded.values).subspan(weights.index(output, 0, tap, 0), weights.inputs)) {
                weight = narrowed(
                    tensor ? loadElement(tensor->desc().dtype, bytes, index) : source.numbers->values[index],
                    reading.precision, "weights");
                gain += std::abs(weight);
                index += strides.c;
            }
        }
        rounded.gains[output] = gain;
    });
    return rounded;
}

}  // namespace

ConvolutionWeights weightsOf(const Asset& source, const WeightsReading& reading, std::int64_t inputChannels) {
    const Shape shape = source.tensor ? source.tensor->values.desc().shape() : source.numbers->shape;
    if (shape.size() != 4) {
        throw UserError(fmt::format("the weights are {}; they need four axes. For one 2-D kernel, use filter",
                                    formatShape(shape)));
    }
    const TensorDesc desc = TensorDesc::fromShape(reading.precision, reading.layout, shape);
    if (const std::int64_t taken = desc.size.c * (reading.groupsInputs ? 1 : reading.groups);
        taken != inputChannels) {
        throw UserError(
            fmt::format("the {} weights take {} input channels, but the input has {}; check "
                        "weights_layout, groups and the input's layout",
                        formatShape(shape), taken, inputChannels));
    }
    const std::int64_t outputs = desc.size.n * (reading.groupsInputs ? reading.groups : 1);
    if (outputs % reading.groups != 0) {
        throw UserError(
            fmt::format("groups={} does not divide the {} output channels", reading.groups, outputs));
    }
    ConvolutionWeights weights{
        outputs, inputChannels / reading.groups, static_cast<int>(desc.size.h), static_cast<int>(desc.size.w),
        source.digest.then(fmt::format("{} {} {}", desc.text(), outputs, reading.flips))};
    weights.rounded =
        source.derived->get(weights.digest, [&] { return roundWeights(source, desc, reading, weights); });
    return weights;
}

std::vector<float> biasOf(const NumberArray* given, std::int64_t outputs, DType precision) {
    const std::vector<double> values = given ? given->values : std::vector{0.0};
    if (values.size() != 1 && std::ssize(values) != outputs) {
        throw UserError(
            fmt::format("bias has {} values but there are {} output channels", values.size(), outputs));
    }
    std::vector<float> bias(outputs);
    for (std::size_t o = 0; o < bias.size(); ++o) {
        bias[o] = narrowed(values[o % values.size()], precision, "bias");
    }
    return bias;
}

}  // namespace tl
