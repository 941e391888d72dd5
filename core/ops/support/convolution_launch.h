#pragma once

#include "core/ops/device_plan.h"
#include "core/ops/support/convolution.h"

namespace tl {

// What the plans of a Convolution share.

/// conv2d_common.cl for this layer, with output channels in blocks of `block`.
ProgramSource convolutionSource(const Convolution& layer, const Schedule& schedule, std::int64_t block);
/// The Convolution of conv2d_common.cl.
KernelArgument geometryOf(const Convolution& layer);
/// The Pixels of conv2d_pixels.cl.
KernelArgument pixelsOf(const Tile& tile);

/// Those that suit the layer, best first; none without tensor cores.
std::vector<Schedule> tensorCoreSchedules(const Convolution& layer, const DeviceTraits& device);
bool usesTensorCores(const Schedule& schedule);
DevicePlan tensorCorePlan(const Convolution& layer, const Schedule& schedule, const Tile& in,
                          const Tile& out);

}  // namespace tl
