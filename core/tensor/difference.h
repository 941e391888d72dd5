#pragma once

#include "core/tensor/tensor.h"

namespace tl {

/// A value may be off by absolute + relative · |expected|. Where both are 0, its bits must be the same.
struct Tolerance {
    double absolute = 0;
    double relative = 0;

    bool isExact() const { return absolute == 0 && relative == 0; }
};

/// Any NaN equals any NaN. NaN against a number is infinitely far off.
struct Difference {
    double maxAbs = 0;
    /// Elements that differ at all.
    std::int64_t mismatches = 0;
    std::int64_t beyondTolerance = 0;
    /// Where `maxAbs` is.
    Dims worst;
};

/// Axes align by letter. Throws UserError where the sizes differ.
Difference difference(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance = {});

}  // namespace tl
