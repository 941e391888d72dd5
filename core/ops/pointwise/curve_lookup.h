#pragma once

#include "core/ops/common/colormap.h"
#include "core/ops/pointwise/tone_curve.h"

namespace tl {

/// From a value in the input's units to a share of the output's range, before clamping.
using Shaper = std::function<double(double)>;

struct CurveSettings {
    /// One for each output channel, or one for all.
    std::vector<Shaper> shapers;
    /// The same curve, where it has a formula.
    std::optional<ToneCurve> formula;
    Interval domain;
    Outside outside = Outside::Clamp;
    double fill = 0;
    /// It could go on past the output's range, so ending there is a clip.
    bool isOpenEnded = false;
    /// Its own levels say where it changes, so clamping means nothing outside the domain.
    bool hasOwnLevels = false;
};

/// Red, green and blue.
std::vector<Shaper> colormapShapers(Colormap colormap, const Interval& domain);

/// Tabulates the curve, unless the input is floats and there is a formula. Throws UserError.
std::shared_ptr<const Computation> makeCurve(const TensorDesc& input, DType to, const CurveSettings& curve);

}  // namespace tl
