#pragma once

#include "core/devices/common/device_info.h"
#include "core/devices/opencl/driver/api.h"

namespace tl::opencl {

class ProgramCache;

/// Where a device and its driver fall short of what the kernels assume.
struct Quirks {
    /// The conformance test has never passed on it, so a schedule is checked at its first use.
    bool isUnproven = false;
    bool emulatesFma = false;
    /// The rounds that all loops of a work-item may take together, after which they end without a word. 0
    /// for no limit.
    std::int64_t loopLimit = 0;
};

/// Throws cl::Error and DeviceError.
Quirks quirksOf(const DeviceInfo& info, const cl::CommandQueue& queue, ProgramCache& programs);

}  // namespace tl::opencl
