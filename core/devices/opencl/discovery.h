#pragma once

#include "core/devices/opencl/driver/api.h"

namespace tl::opencl {

/// Those of every working platform, found once.
const std::vector<cl::Device>& allDevices();

}  // namespace tl::opencl
