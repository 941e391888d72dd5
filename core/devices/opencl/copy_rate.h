#pragma once

#include "core/devices/common/device_info.h"
#include "core/devices/opencl/launcher.h"

namespace tl::opencl {

/// The GB/s, read plus written, of a kernel that only copies. Throws DeviceError.
double copyRateOf(Launcher& launcher, const DeviceInfo& info, const DeviceTraits& traits);

}  // namespace tl::opencl
