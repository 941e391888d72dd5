#pragma once

#include "core/devices/opencl/driver/program_cache.h"
#include "core/ops/device_plan.h"

namespace tl::opencl {

/// What the device reports, and what probe builds show that it takes. Where they do, later programs get
/// HAS_PTX. Throws cl::Error.
DeviceTraits traitsOf(const cl::Device& device, bool asCpu, ProgramCache& programs);

}  // namespace tl::opencl
