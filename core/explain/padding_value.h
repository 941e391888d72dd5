#pragma once

#include "core/explain/geometry/settled_geometry.h"
#include "core/explain/values/value_fit.h"

namespace tl {

/// The geometry, the steps `between` and the values, with the padding that gives a dump's blank edge. That is
/// one of the source's levels where one fits, and else a pad after the values.
Findings withPadding(const SettledGeometry& settled, DType sourceType, const Findings& between,
                     const ValueFit& fit, const std::vector<float>& padding);

}  // namespace tl
