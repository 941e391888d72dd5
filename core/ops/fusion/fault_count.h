#pragma once

#include "core/ops/computation.h"
#include "core/ops/range_fault.h"
#include "core/tensor/tensor.h"

namespace tl {

/// Whether a step, or any of some fused ones, can have a fault with finite inputs within `input`.
bool mayHaveFaults(const Computation& computation, const Interval& input);
/// The same for any input of its type.
bool mayHaveFaults(const Computation& computation);

/// Whether the kernel itself must count the faults of this step. Any other step can only overflow, which
/// shows in its output.
bool countsInKernel(const Computation& computation);

/// Counts on the host, for each step that is fused in `computation`. `output` holds that region, and `inputs`
/// hold the tiles that it needs.
std::vector<FaultCounts> countFaults(const Computation& computation, const std::vector<Tensor>& inputs,
                                     const Tensor& output, const Region& outputRegion);

}  // namespace tl
