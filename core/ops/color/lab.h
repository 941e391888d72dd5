#pragma once

#include "core/ops/computation.h"

namespace tl {

/// Between sRGB and CIE Lab under D65. Floats hold L from 0 to 100. Integers spread it over their range, and
/// hold a and b with 128 added, times 257 for u16.
std::shared_ptr<const Computation> makeLabConversion(const TensorDesc& input, bool makesLab);

}  // namespace tl
