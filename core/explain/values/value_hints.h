#pragma once

#include "core/explain/values/normalization.h"

namespace tl {

/// What the user's chain does to values. It is tried first, so that what is right in it stays.
struct ValueHints {
    /// Its curves and colour conversions.
    Findings tones;
    /// Its last steps, which scale and convert.
    Findings ending;
    std::optional<Normalization> normalization;
    std::optional<double> quantizationScale;
};

}  // namespace tl
