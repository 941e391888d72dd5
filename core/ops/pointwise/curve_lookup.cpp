#include "core/ops/pointwise/curve_lookup.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"

namespace tl {
namespace {

/// A power of two, so that every half in 2^-6..1 falls on an entry.
constexpr int kFloatCurveSteps = 65536;
constexpr int kPlotSteps = 255;

std::vector<double> sample(const Shaper& shaper, const Interval& over, std::int64_t steps,
                           const Interval& onto, bool clamps) {
    const double step = steps > 0 ? over.width() / static_cast<double>(steps) : 0;
    std::vector<double> values(steps + 1);
    for (std::int64_t i = 0; i <= steps; ++i) {
        const double share = shaper(i == steps ? over.high : over.low + static_cast<double>(i) * step);
        values[i] = onto.low + (clamps ? std::clamp(share, 0.0, 1.0) : share) * onto.width();
    }
    return values;
}

/// Sets which of the lookup's inputs are clipped.
void describeClipping(Lookup& lookup, const CurveSettings& curve, DType to) {
    const Interval onto = nominalRange(to);
    const bool clampsDomain = curve.outside == Outside::Clamp && !curve.hasOwnLevels;
    if (curve.isOpenEnded && (curve.outside == Outside::Extend || (clampsDomain && !isFloat(to)))) {
        lookup.clipping = isFloat(to) ? RangeFault::Overflowed : RangeFault::Saturated;
        lookup.clippedSide = [=, formula = *curve.formula, domain = curve.domain](double x) {
            const int direction = formula.slope < 0 ? -1 : 1;
            if (clampsDomain && sideOf(x, domain) != 0) {
                return direction * sideOf(x, domain);
            }
            const double result = onto.low + formula(x) * onto.width();
            return fitsType(result, to) ? 0 : sideOf(result, {0, 0});
        };
    } else if (clampsDomain) {
        lookup.clippedSide = [domain = curve.domain](double x) { return sideOf(x, domain); };
    }
}

/// The values of an integer type that get an entry of their own.
Interval tabulatedValues(DType from, const CurveSettings& curve) {
    if (curve.outside == Outside::Extend || (curve.outside == Outside::Clamp && curve.hasOwnLevels)) {
        return limitsOf(from);
    }
    const Interval values{std::max(std::ceil(curve.domain.low), limitsOf(from).low),
                          std::min(std::floor(curve.domain.high), limitsOf(from).high)};
    if (values.width() < 0) {
        throw UserError(fmt::format("the domain holds no {} value", nameOf(from)));
    }
    return values;
}

}  // namespace

std::vector<Shaper> colormapShapers(Colormap colormap, const Interval& domain) {
    const Palette palette = paletteOf(colormap);
    std::vector<Shaper> shapers(3);
    for (std::size_t c = 0; c < shapers.size(); ++c) {
        shapers[c] = [=](double x) {
            const double position = std::clamp((x - domain.low) / domain.width(), 0.0, 1.0) * 255;
            const std::size_t entry = std::min<std::size_t>(static_cast<std::size_t>(position), 254);
            return std::lerp(palette[entry][c], palette[entry + 1][c],
                             position - static_cast<double>(entry)) /
                   255;
        };
    }
    return shapers;
}

std::shared_ptr<const Computation> makeCurve(const TensorDesc& input, DType to, const CurveSettings& curve) {
    const Interval onto = nominalRange(to);
    Lookup lookup{.domain = curve.domain,
                  .outside = curve.outside,
                  .fill = curve.fill,
                  .plot = CurvePlot{curve.domain}};
    if (curve.hasOwnLevels) {
        const ToneCurve& formula = *curve.formula;
        const Interval levels =
            formula.form == CurveForm::Threshold ? Interval{formula.amount, formula.amount} : formula.span;
        lookup.plot->domain = {std::min(curve.domain.low, levels.low),
                               std::max(curve.domain.high, levels.high)};
    }
    for (const Shaper& shaper : curve.shapers) {
        lookup.plot->lines.push_back(sample(shaper, lookup.plot->domain, kPlotSteps, {0, 1}, true));
    }
    if (input.hasAlpha()) {
        // Opaque stays opaque in the new type.
        lookup.alphaScale = onto.high / nominalRange(input.dtype).high;
    }
    describeClipping(lookup, curve, to);
    if (isFloat(input.dtype) && curve.formula) {
        return makeFloatCurve(input, input.withType(to), *curve.formula, std::move(lookup));
    }

    std::int64_t steps = kFloatCurveSteps;
    if (!isFloat(input.dtype)) {
        lookup.domain = tabulatedValues(input.dtype, curve);
        steps = static_cast<std::int64_t>(lookup.domain.width());
    }
    for (const Shaper& shaper : curve.shapers) {
        lookup.columns.push_back(
            sample(shaper, lookup.domain, steps, onto, curve.outside != Outside::Extend));
    }
    return makeLookup(input, to, std::move(lookup));
}

}  // namespace tl
