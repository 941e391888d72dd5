#pragma once

#include <cmath>

#include "core/tensor/difference.h"

namespace tl {

/// The bound for a sum of `terms` products, taken in f32 in any order and rounded to `output`. `magnitude` is
/// the most that the terms' absolute values add up to.
inline Tolerance sumTolerance(DType input, DType output, std::int64_t terms, double magnitude) {
    // Each term adds half a unit in the last place; the conversions, scaling and activation a few more.
    const double absolute = static_cast<double>(terms + 8) * 0x1p-24 * magnitude;
    if (output == DType::F16) {
        return {absolute + 0x1p-24, 0x1p-10};
    }
    if (output == DType::F32) {
        return {absolute + 0x1p-126};
    }
    // Sums of wider values can cancel to a result whose units f32 no longer resolves.
    const bool isNarrow = !isFloat(input) && sizeOf(input) < 4 && sizeOf(output) < 4;
    return {isNarrow ? 1 : 1 + std::floor(absolute)};
}

}  // namespace tl
