#pragma once

#include "core/ops/fusion/rearrangement.h"

namespace tl {

/// That of transpose_blocks.cl, where the step's rows run down its input's columns and both are long enough.
std::optional<Schedule> blockedTranspositionFor(const Rearrangement& step);
bool isBlockedTransposition(const Schedule& schedule);
DevicePlan blockedTransposition(const Rearrangement& step, const Schedule& schedule, const Tile& in,
                                const Tile& out);

}  // namespace tl
