// The launch of resize_strips.cl.
#pragma once

#include "core/ops/device_plan.h"
#include "core/ops/geometry/resampling.h"

namespace tl {

/// For `u8` input whose memory is rows of pixels: whether the kernel has room for what these taps reach.
bool suitsStrips(const TensorDesc& input, const AxisTaps& across);
/// `table` has the taps as the kernel reads them.
Launch stripLaunch(const TensorDesc& input, const AxisTaps& across, KernelArgument table);

}  // namespace tl
