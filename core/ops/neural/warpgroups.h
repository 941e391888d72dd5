// The host's half of warpgroups.cl.
#pragma once

#include "core/ops/device_plan.h"

namespace tl {

inline constexpr int kWarpgroup = 128;
/// The rows of one product. In a convolution, they are output channels.
inline constexpr int kProductHeight = 64;
inline constexpr int kLineHalves = 64;
inline constexpr int kMbarrierPairBytes = 16;

/// Adds warpgroups.cl for products of that many columns. The source must have tensor_cores.cl.
void includeWarpgroups(ProgramSource& source, int productWidth);

}  // namespace tl
