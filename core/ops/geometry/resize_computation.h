#pragma once

#include "core/ops/computation.h"
#include "core/ops/geometry/resampling.h"

namespace tl {

class Arguments;

/// What the values of a `resize` say of its taps, whatever the sizes.
Resampling resamplingOf(const Arguments& args);

/// `how.enlarges` is worked out here.
std::shared_ptr<const Computation> makeResize(const TensorDesc& input, const TensorDesc& output,
                                              Resampling how);

}  // namespace tl
