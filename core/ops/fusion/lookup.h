#pragma once

#include <functional>
#include <memory>

#include "core/ops/fusion/elementwise.h"

namespace tl {

class OnnxValue;

/// As in tone_curve.cl. `Extend` is only for curves with a formula.
enum class Outside : std::int32_t { Keep, Clamp, Fill, Extend };

/// A table and the rules for reading it.
struct Lookup {
    /// One column for all channels, or one for each output channel. In the output's units.
    std::vector<std::vector<double>> columns;
    /// The input values of the first and the last entry. Integer input has an entry for each value.
    Interval domain;
    Outside outside = Outside::Keep;
    double fill = 0;
    /// Where set, the last channel skips the table and is multiplied by this.
    std::optional<double> alphaScale;
    /// Tells which inputs have the fault `clipping`, as for `harmlessInputs`. Null where none has.
    std::function<int(double)> clippedSide;
    RangeFault clipping = RangeFault::Clamped;
    std::optional<CurvePlot> plot;
    std::vector<std::string> warnings;
};

/// What the ways to apply a `Lookup` share.
class LookupComputation : public ElementwiseComputation {
public:
    LookupComputation(const TensorDesc& input, const TensorDesc& output, Lookup lookup)
        : ElementwiseComputation(input, output), lookup_(std::move(lookup)) {}

    std::vector<std::string> warnings() const override { return lookup_.warnings; }
    std::optional<CurvePlot> curve() const override { return lookup_.plot; }
    std::vector<InputCheck> checks() const override;

protected:
    const Lookup& lookup() const { return lookup_; }
    /// The result for floats `x`, which is `mapped` but for alpha, NaN and what lies outside the domain.
    OnnxTensor withRulesInOnnx(const OnnxValue& x, OnnxValue mapped) const;
    bool isAlpha(std::int64_t channel) const { return lookup_.alphaScale && channel == output().size.c - 1; }
    std::size_t columnOf(std::int64_t channel) const {
        return std::min<std::size_t>(channel, lookup_.columns.size() - 1);
    }

private:
    Lookup lookup_;
};

/// Integer input indexes the table; float input is interpolated in it. One channel through several columns
/// gives that many channels.
std::shared_ptr<const Computation> makeLookup(const TensorDesc& input, DType to, Lookup lookup);

}  // namespace tl
