#pragma once

#include "core/ops/fusion/lookup.h"

namespace tl {

/// As in tone_curve.cl. v is the input as a share of the way through the span.
enum class CurveForm {
    /// (v − pivot) · slope + pivot + shift.
    Line,
    /// v to the power `amount`, and the same mirrored below 0.
    Power,
    /// 1 from x = `amount` up, and 0 below.
    Threshold,
    /// `amount` equal steps.
    Posterize,
};

/// A curve with a formula, which takes an input value x to a share of the output's range.
struct ToneCurve {
    CurveForm form = CurveForm::Line;
    Interval span;
    double amount = 1;
    double slope = 1;
    double pivot = 0;
    double shift = 0;

    double shareOf(double x) const { return (x - span.low) / span.width(); }
    /// The formula, with no clamping.
    double operator()(double x) const;
};

/// Works the curve out for each float, since a table would ramp between its entries and end with its domain.
/// Of `rules`, all but the table applies.
std::shared_ptr<const Computation> makeFloatCurve(const TensorDesc& input, const TensorDesc& output,
                                                  const ToneCurve& curve, Lookup rules);

}  // namespace tl
