#pragma once

#include "core/compare/difference.h"

namespace tl {

/// The span of values that PSNR and SSIM are measured against: an integer type's, or else that of the finite
/// values, or 1 where they are all equal.
double dataRangeOf(const Tensor& expected);

/// The mean structural similarity over 7×7 windows of every plane, as scikit-image defines it by default.
/// Nothing where a side is shorter than the window or a value is not finite.
std::optional<double> structuralSimilarity(const Tensor& actual, const Tensor& expected, double range);

}  // namespace tl
