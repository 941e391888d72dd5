#pragma once

#include "core/ops/computation.h"
#include "core/ops/range_fault.h"
#include "core/tensor/tensor.h"

namespace tl {

/// Whether a step, or any of some fused ones, can have a fault with finite inputs within `input`.
bool mayHaveFaults(const Computation& computation, const Interval& input);
/// The same for any input of its type.
bool mayHaveFaults(const Computation& computation);

/// Counts on the host, for each step that is fused in `computation`. The two tensors hold those regions.
std::vector<FaultCounts> countFaults(const Computation& computation, const Tensor& input,
                                     const Region& inputRegion, const Tensor& output,
                                     const Region& outputRegion);

}  // namespace tl
