#include "core/explain/padding_value.h"

#include <algorithm>

namespace tl {
namespace {

/// Each of the 256 levels, in every channel.
Tensor grayRampLike(const TensorDesc& like) {
    TensorDesc desc{like.dtype, Layout::parse("hwc"), {1, like.size.c, 1, 256}, like.alpha};
    std::vector<double> values;
    for (int level = 0; level < 256; ++level) {
        values.insert(values.end(), like.size.c, level * nominalRange(like.dtype).high / 255);
    }
    return Tensor::fromValues(desc, values);
}

}  // namespace

Findings withPadding(const SettledGeometry& settled, DType sourceType, const Findings& between,
                     const ValueFit& fit, const std::vector<float>& padding) {
    Geometry geometry = settled.geometry;
    const std::optional<Tensor> ramp = runOnHost(fit.all(), grayRampLike(settled.result.desc()));
    if (!ramp || std::ssize(padding) != ramp->desc().size.c) {
        return geometry.findings(sourceType) + between + fit.all();
    }
    const double guess = geometry.fill;
    double least = HUGE_VAL;
    for (int level = 0; level < 256; ++level) {
        // Where several levels give the value, as after clipping, the nearest to the guess wins.
        double error = 1e-4 * fit.level * std::abs(level / 255.0 - guess);
        for (int c = 0; c < std::ssize(padding); ++c) {
            error +=
                std::abs(ramp->at(Dims{0, c, 0, level}) - padding[c]) / static_cast<double>(padding.size());
        }
        geometry.fill = error < least ? level / 255.0 : geometry.fill;
        least = std::min(least, error);
    }
    Findings moves = geometry.findings(sourceType);
    const bool isOneValue = std::ranges::count(padding, padding[0]) == std::ssize(padding);
    if (least > 0.1 * fit.level && isOneValue && geometry.padsLast() && moves.back().is("pad")) {
        moves.pop_back();
        return moves + between + fit.all() + Findings{geometry.lastPad(roundToDigits(padding[0], 8))};
    }
    return moves + between + fit.all();
}

}  // namespace tl
