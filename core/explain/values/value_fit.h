#pragma once

#include <stop_token>

#include "core/explain/values/value_hints.h"

namespace tl {

/// The steps that take our values to a dump's, pixel by pixel.
struct ValueFit {
    /// Colour conversions, curves and the like, which could also have come before a resize.
    Findings tones;
    /// The choice of channels and the constants.
    Findings rest;
    /// What one of our 255 levels is in the dump, where it is least.
    double level = 0;
    /// As `ValueSamples::errorOf`.
    double error = HUGE_VAL;

    Findings all() const { return tones + rest; }
};

struct ValueQuery {
    /// It has the dump's height and width.
    Tensor ours;
    const DumpPicture* dump = nullptr;
    const ValueHints* hints = nullptr;
};

/// The best fit by known causes. Where a table of each level or a stepped mix does clearly better, those
/// follow. None where the dump does not follow our values.
std::vector<ValueFit> fitValues(const ValueQuery& query, const std::stop_token& stop);

}  // namespace tl
