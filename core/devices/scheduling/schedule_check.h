#pragma once

#include <stop_token>

namespace tl {

class Device;
struct Job;

/// Whether the job's schedule agrees with the reference on noise, for the first rows of its output. This
/// catches a miscompiled kernel; it is far more lenient than `compare`. Throws DeviceError and Cancelled.
bool passesCheck(Device& device, const Job& job, const std::stop_token& stop);

}  // namespace tl
