#include "core/ops/support/convolution.h"

#include <cmath>

#include "core/ops/support/regions.h"
#include "core/ops/support/rounding_error.h"
#include "core/ops/tile_reader.h"

namespace tl {

std::vector<std::string_view> activationNames() {
    return {"none", "relu", "leaky_relu", "elu", "sigmoid", "tanh", "clamp"};
}

Region Convolution::inputRegion(const Region& outputRegion) const {
    const std::int64_t first = outputRegion.origin.h * settings_.strides.y - settings_.pads.top;
    const std::int64_t reach = std::int64_t{settings_.weights.height - 1} * settings_.dilations.y;
    return bandOf(input(), imagesOf(outputRegion),
                  {first, first + (outputRegion.size.h - 1) * settings_.strides.y + reach + 1});
}

double Convolution::reference(const TileReader& in, const Dims& at) const {
    const ConvolutionWeights& weights = settings_.weights;
    const std::int64_t firstInput = at.c / (weights.outputs / settings_.groups) * weights.inputs;
    const auto rounded = [this](double sum) { return settings_.sumsInHalf ? roundToHalf(sum) : sum; };
    double sum = 0;
    for (int ky = 0; ky < weights.height; ++ky) {
        const std::int64_t y =
            at.h * settings_.strides.y - settings_.pads.top + std::int64_t{ky} * settings_.dilations.y;
        for (int kx = 0; kx < weights.width; ++kx) {
            const std::int64_t x =
                at.w * settings_.strides.x - settings_.pads.left + std::int64_t{kx} * settings_.dilations.x;
            if (y < 0 || y >= input().size.h || x < 0 || x >= input().size.w) {
                continue;
            }
            for (std::int64_t i = 0; i < weights.inputs; ++i) {
                const double weight = weights.values[weights.index(at.c, ky, kx, i)];
                sum = rounded(sum + in({at.n, firstInput + i, y, x}) * weight);
            }
        }
    }
    return activate(rounded(sum + settings_.bias[at.c]));
}

double Convolution::activate(double x) const {
    switch (settings_.activation) {
    case Activation::None: break;
    case Activation::Relu: return x < 0 ? 0 : x;
    case Activation::LeakyRelu: return x < 0 ? settings_.alpha * x : x;
    case Activation::Elu: return x < 0 ? settings_.alpha * std::expm1(x) : x;
    case Activation::Sigmoid: return 1 / (1 + std::exp(-x));
    case Activation::Tanh: return std::tanh(x);
    case Activation::Clamp: return std::clamp(x, settings_.limits.low, settings_.limits.high);
    }
    return x;
}

Tolerance Convolution::tolerance(double inputMagnitude) const {
    const Activation activation = settings_.activation;
    const bool activatesExactly =
        activation == Activation::None || activation == Activation::Relu || activation == Activation::Clamp;
    if (settings_.sumsInHalf) {
        return activatesExactly ? Tolerance{} : sumTolerance(input().dtype, DType::F16, 0, 0);
    }
    const ConvolutionWeights& weights = settings_.weights;
    double magnitude = activatesExactly ? 0 : 1;
    for (std::int64_t o = 0; o < weights.outputs; ++o) {
        double gain = 0;
        for (std::int64_t tap = 0; tap < weights.taps(); ++tap) {
            gain += std::abs(weights.values[o * weights.taps() + tap]);
        }
        magnitude = std::max(magnitude, gain * inputMagnitude + std::abs(settings_.bias[o]));
    }
    return sumTolerance(input().dtype, output().dtype, weights.taps(),
                        magnitude * std::max(1.0, std::abs(settings_.alpha)));
}

double Convolution::flops() const {
    return 2 * static_cast<double>(settings_.weights.taps()) * static_cast<double>(output().elementCount());
}

}  // namespace tl
