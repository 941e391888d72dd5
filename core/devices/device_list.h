#pragma once

#include <memory>
#include <vector>

#include "core/devices/common/device_info.h"

namespace tl {

class Device;

struct DeviceList {
    /// The OpenCL devices, then the built-in ones.
    std::vector<DeviceInfo> devices;
    /// What to install or set where a driver is missing; otherwise empty.
    std::string advice;

    /// Loads the drivers, which can take a second.
    static DeviceList discover();

    /// Of those that can run us: a discrete GPU, else any GPU, a CPU, any other OpenCL device, or the
    /// reference.
    const DeviceInfo& preferred() const;
    /// By index, type or a unique part of a name; `preferred` for empty text. Throws UserError.
    const DeviceInfo& choose(std::string_view text) const;
    /// As `choose`, but null where no device has that name and a file does.
    const DeviceInfo* deviceOrFile(const std::string& text) const;
};

/// Throws DeviceError.
std::unique_ptr<Device> openDevice(const DeviceInfo& info);

}  // namespace tl
