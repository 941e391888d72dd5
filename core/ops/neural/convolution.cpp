#include "core/ops/neural/convolution.h"

#include <cmath>

#include "core/ops/common/regions.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/tile.h"

namespace tl {

std::vector<std::string_view> activationNames() {
    return {"none", "relu", "leaky_relu", "elu", "sigmoid", "tanh", "clamp"};
}

Region Convolution::inputRegion(const Region& outputRegion) const {
    const std::int64_t reach = std::int64_t{settings_.weights.height - 1} * settings_.dilations.y;
    if (settings_.isTransposed) {
        const std::int64_t top = outputRegion.origin.h + settings_.pads.top;
        return bandOf(
            input(), imagesOf(outputRegion),
            {(top - reach) / settings_.strides.y, (top + outputRegion.size.h - 1) / settings_.strides.y + 1});
    }
    const std::int64_t first = outputRegion.origin.h * settings_.strides.y - settings_.pads.top;
    return bandOf(input(), imagesOf(outputRegion),
                  {first, first + (outputRegion.size.h - 1) * settings_.strides.y + reach + 1});
}

template <class Visit>
void Convolution::forEachProduct(const TileReader& in, const Dims& at, Visit visit) const {
    const ConvolutionWeights& weights = settings_.weights;
    const std::vector<float>& values = weights.values();
    const std::int64_t firstInput = at.c / (weights.outputs / settings_.groups) * weights.inputs;
    // Along one axis, the input pixel under a tap. A transposed layer's taps can fall between two.
    const auto sourceOf = [this](std::int64_t place, std::int64_t reach, int stride, int pad) {
        if (!settings_.isTransposed) {
            return place * stride - pad + reach;
        }
        const std::int64_t spread = place + pad - reach;
        return spread % stride == 0 ? spread / stride : -1;
    };
    for (int ky = 0; ky < weights.height; ++ky) {
        const std::int64_t y =
            sourceOf(at.h, std::int64_t{ky} * settings_.dilations.y, settings_.strides.y, settings_.pads.top);
        for (int kx = 0; kx < weights.width; ++kx) {
            const std::int64_t x = sourceOf(at.w, std::int64_t{kx} * settings_.dilations.x,
                                            settings_.strides.x, settings_.pads.left);
            if (y < 0 || y >= input().size.h || x < 0 || x >= input().size.w) {
                continue;
            }
            for (std::int64_t i = 0; i < weights.inputs; ++i) {
                const double weight = values[weights.index(at.c, ky, kx, i)];
                visit(in({at.n, firstInput + i, y, x}) * weight);
            }
        }
    }
}

double Convolution::reference(const TileReader& in, const Dims& at) const {
    const auto rounded = [this](double sum) { return settings_.sumsInHalf ? roundToHalf(sum) : sum; };
    double sum = 0;
    forEachProduct(in, at, [&](double product) { sum = rounded(sum + product); });
    return activate(rounded(sum + settings_.bias[at.c]));
}

double Convolution::normOfTerms(const TileReader& in, const Dims& at) const {
    double squares = std::pow(settings_.bias[at.c], 2);
    forEachProduct(in, at, [&](double product) { squares += product * product; });
    return std::sqrt(squares);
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

std::optional<double> Convolution::relativeError() const {
    const Activation activation = settings_.activation;
    const bool activatesExactly =
        activation == Activation::None || activation == Activation::Relu || activation == Activation::Clamp;
    if (settings_.sumsInHalf && activatesExactly) {
        return std::nullopt;
    }
    return sumRoundoff(static_cast<double>(settings_.weights.taps()));
}

double Convolution::absoluteError(const TileReader& in, const Dims& at) const {
    if (settings_.sumsInHalf) {
        return 0;
    }
    Terms terms;
    forEachProduct(in, at, [&](double product) { terms.add(product); });
    terms.add(settings_.bias[at.c]);
    if (terms.magnitude() > limitsOf(DType::F32).high) {
        return HUGE_VAL;
    }
    // Few of a trained layer's weights are alike. The limit keeps the bound well under a half's rounding.
    constexpr double kMostAlike = 2048;
    const double error = terms.error(static_cast<double>(settings_.weights.taps()), kMostAlike);
    const double result = activate(terms.sum());
    // A sigmoid's exponential overflows where its result would be subnormal.
    const double floor = settings_.activation == Activation::Sigmoid ? 0x1p-126 : 0;
    return floor + std::max(std::abs(activate(terms.sum() - error) - result),
                            std::abs(activate(terms.sum() + error) - result));
}

Interval Convolution::outputRange(const Interval& input) const {
    const ConvolutionWeights& weights = settings_.weights;
    double largest = 0;
    for (std::int64_t o = 0; o < weights.outputs; ++o) {
        largest = std::max(largest,
                           weights.rounded.get().gains[o] * input.magnitude() + std::abs(settings_.bias[o]));
    }
    // The sums count too, since one can overflow before its activation.
    largest = std::max({largest, std::abs(activate(largest)), std::abs(activate(-largest))});
    return {-largest, largest};
}

double Convolution::flops() const {
    const Dims& pixels = settings_.isTransposed ? input().size : output().size;
    return 2 * static_cast<double>(settings_.weights.taps()) *
           static_cast<double>(pixels.n * output().size.c * pixels.h * pixels.w);
}

}  // namespace tl
