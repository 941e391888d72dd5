#pragma once

#include "core/devices/common/device.h"
#include "core/devices/opencl/driver/quirks.h"
#include "core/devices/opencl/job_cache.h"
#include "core/devices/scheduling/tuning.h"

namespace tl::opencl {

class Launcher;

/// Finds the first schedule of a job that works on a device, and compiles it.
class JobCompiler {
public:
    /// `device` runs the checks of schedules at their first use.
    JobCompiler(Device& device, Launcher& launcher, const DeviceTraits& traits, const Quirks& quirks,
                const Tuning& tuning)
        : device_(&device), launcher_(&launcher), traits_(&traits), quirks_(&quirks), tuning_(&tuning) {}

    /// The schedules to try, with the tuner's winner first where there is one.
    std::vector<Schedule> orderFor(const Stage& stage) const;
    /// Starts after the schedules that were `passedOver` already. Throws DeviceError where none is left.
    CompiledJob compile(const Job& job, std::vector<std::string> passedOver, const std::stop_token& stop);

private:
    // These throw UnfitKernel.
    CompiledPlan compileWith(const Job& job, const Schedule& schedule, const std::stop_token& stop);
    void requireShortLoops(const Job& job, const DevicePlan& plan) const;
    void requirePassedCheck(Job job, const Schedule& schedule, const DevicePlan& plan,
                            const std::stop_token& stop);

    Device* device_;
    Launcher* launcher_;
    const DeviceTraits* traits_;
    const Quirks* quirks_;
    const Tuning* tuning_;
};

}  // namespace tl::opencl
