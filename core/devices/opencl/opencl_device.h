#pragma once

#include <filesystem>
#include <optional>

#include "core/devices/common/device.h"

namespace tl::opencl {

struct Options {
    /// Where built programs are kept; nowhere if it is empty.
    std::filesystem::path programFolder;
    /// Fills each output with a pattern first, so that an element which a kernel skips cannot pass a check.
    bool poisonsOutputs = false;
    /// Chooses schedules as for a CPU or as for a GPU, whatever the device is.
    std::optional<bool> schedulesAsCpu;
    /// Where the tuner's winners are kept; nowhere if it is empty.
    std::filesystem::path tuningFile;
    /// Checks each schedule at its first use, on a driver that the conformance test has not passed on.
    bool checksUnprovenDrivers = true;

    /// Programs and winners go to the user's cache folder.
    static Options standard();
};

/// In the order of the platforms; indices count from 0.
std::vector<DeviceInfo> listDevices();
/// Throws DeviceError.
std::unique_ptr<Device> open(const DeviceInfo& info, const Options& options);

}  // namespace tl::opencl
