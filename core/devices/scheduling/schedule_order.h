#pragma once

#include "core/ops/computation.h"
#include "core/ops/device_plan.h"

namespace tl {

/// The same device with ever less asked of it: as it is, with small groups and none of its extensions, and
/// with groups of one work-item and no local memory, which any device can run.
std::vector<DeviceTraits> everHumblerTraits(const DeviceTraits& device);

/// The schedules for each of those in turn, each once.
std::vector<Schedule> schedulesToTry(const Computation& computation, const DeviceTraits& device);

}  // namespace tl
