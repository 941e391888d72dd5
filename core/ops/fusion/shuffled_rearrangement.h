#pragma once

#include "core/ops/fusion/rearrangement.h"

namespace tl {

/// The plan for rearrange_shuffled.cl. The schedule's item is the bytes of a block, and the rows.
DevicePlan shuffledRearrangement(const Rearrangement& step, const Schedule& schedule, const Tile& in,
                                 const Tile& out);

}  // namespace tl
