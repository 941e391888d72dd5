#pragma once

#include "core/ops/computation.h"
#include "core/ops/geometry/resampling.h"

namespace tl {

/// `how.enlarges` is worked out here.
std::shared_ptr<const Computation> makeResize(const TensorDesc& input, const TensorDesc& output,
                                              Resampling how);

}  // namespace tl
