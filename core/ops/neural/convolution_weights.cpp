#include "core/ops/neural/convolution_weights.h"

#include <cfloat>
#include <cmath>
#include <utility>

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

/// An asset's numbers. The asset itself would keep alive the memo that holds this.
class StoredWeights {
public:
    explicit StoredWeights(const Asset& source) : numbers_(source.numbers), tensor_(source.tensor) {}

    Shape shape() const { return tensor_ ? tensor_->values.desc().shape() : numbers_->shape; }
    double operator[](std::int64_t index) const {
        return tensor_ ? loadElement(tensor_->values.desc().dtype, tensor_->values.bytes().data(), index)
                       : numbers_->values[index];
    }

    double largestMagnitude() const {
        const Shape lengths = shape();
        const std::int64_t length = productOf(lengths) / lengths.front();
        std::vector<double> largest(lengths.front());
        parallelFor(lengths.front(), [&](std::int64_t row) {
            double most = 0;
            for (std::int64_t i = row * length; i < (row + 1) * length; ++i) {
                most = std::max(most, std::abs((*this)[i]));
            }
            largest[row] = most;
        });
        return std::ranges::max(largest);
    }

private:
    std::shared_ptr<const NumberArray> numbers_;
    std::shared_ptr<const TensorAsset> tensor_;
};

/// `stored` describes the source's values, and `weights` gives the order that they are put in.
RoundedWeights roundWeights(const StoredWeights& source, const TensorDesc& stored,
                            const WeightsReading& reading, const ConvolutionWeights& weights) {
    RoundedWeights rounded{std::vector<float>(stored.elementCount()), std::vector<double>(weights.outputs)};
    const Dims strides = stored.strides();
    parallelFor(weights.outputs, [&](std::int64_t output) {
        const std::int64_t firstInput = reading.groupsInputs ? output / stored.size.n * weights.inputs : 0;
        const double scale = reading.scales[output % reading.scales.size()];
        double gain = 0;
        for (int tap = 0; tap < weights.height * weights.width; ++tap) {
            const int from = reading.flips ? weights.height * weights.width - 1 - tap : tap;
            std::int64_t index =
                Dims{output % stored.size.n, firstInput, from / weights.width, from % weights.width}.dot(
                    strides);
            for (float& weight :
                 std::span(rounded.values).subspan(weights.index(output, 0, tap, 0), weights.inputs)) {
                weight = narrowed(source[index] * scale, reading.precision, "weights");
                gain += std::abs(weight);
                index += strides.c;
            }
        }
        rounded.gains[output] = gain;
    });
    return rounded;
}

void requireOneForEach(std::string_view key, std::size_t count, std::int64_t outputs) {
    if (count != 1 && std::cmp_not_equal(count, outputs)) {
        throw UserError(
            fmt::format("{} has {} values but there are {} output channels", key, count, outputs));
    }
}

}  // namespace

ConvolutionWeights weightsOf(const Asset& source, const WeightsReading& reading, std::int64_t inputChannels) {
    const StoredWeights stored(source);
    const Shape shape = stored.shape();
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
    requireOneForEach("scale", reading.scales.size(), outputs);
    ConvolutionWeights weights{
        outputs, inputChannels / reading.groups, static_cast<int>(desc.size.h), static_cast<int>(desc.size.w),
        source.digest.then(fmt::format("{} {} {}", desc.text(), outputs, reading.flips))
            .then(std::as_bytes(std::span(reading.scales)))};
    weights.rounded = *source.derived->get(weights.digest, [&] {
        return std::async(std::launch::deferred, roundWeights, stored, desc, reading, weights).share();
    });
    const auto [least, most] = std::ranges::minmax(reading.scales);
    const double largest =
        *source.derived->get(source.digest.then("largest"), [&] { return stored.largestMagnitude(); });
    // A weight that is too large must be refused now, and not when the layer runs.
    if (largest * std::max({1.0, -least, most}) > limitsOf(reading.precision).high) {
        weights.rounded.get();
    }
    return weights;
}

std::vector<float> biasOf(const NumberArray* given, std::int64_t outputs, DType precision) {
    const std::vector<double> values = given ? given->values : std::vector{0.0};
    requireOneForEach("bias", values.size(), outputs);
    std::vector<float> bias(outputs);
    for (std::size_t o = 0; o < bias.size(); ++o) {
        bias[o] = narrowed(values[o % values.size()], precision, "bias");
    }
    return bias;
}

}  // namespace tl
