#pragma once

#include "core/devices/common/device.h"
#include "core/devices/common/job.h"

namespace tl {

/// Runs each job on the output of the one before it, and gives one Execution for each; only the last has its
/// output. The host does not wait between jobs, except after much work and where it must look for overflows.
/// Throws Cancelled, and DeviceError that names the steps.
std::vector<Execution> runInSequence(Device& device, std::vector<Job> jobs, SharedDeviceTensor input,
                                     bool countsFaults, const std::stop_token& stop);

}  // namespace tl
