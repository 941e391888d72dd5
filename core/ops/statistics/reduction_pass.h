// How a reduction runs on an OpenCL device: as passes of reduce.cl, each of which shortens one run of axes.
#pragma once

#include "core/ops/computation.h"

namespace tl {

enum class ReductionKind { Sum, Mean, Min, Max, Std, ArgMax };

DType resultTypeOf(ReductionKind kind, DType input);

/// The passes depend on the shape alone, so a tensor that is split into tiles gets the same ones.
std::vector<std::shared_ptr<const Computation>> reductionPasses(ReductionKind kind, DType input,
                                                                const Shape& shape,
                                                                const std::vector<bool>& isReduced);

/// The one that all passes share.
Schedule reductionSchedule(const DeviceTraits& device);

}  // namespace tl
