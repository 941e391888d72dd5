#pragma once

#include <memory>

#include "core/ops/computation.h"

namespace tl {

enum class Outside { Keep, Clamp, Fill };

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
    std::optional<CurvePlot> plot;
    std::vector<std::string> warnings;
};

/// Integer input indexes the table; float input is interpolated in it.
std::shared_ptr<const Computation> makeLookup(const TensorDesc& input, const TensorDesc& output,
                                              Lookup lookup);

}  // namespace tl
