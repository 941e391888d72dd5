#pragma once

#include "core/devices/reference/reference_device.h"

namespace tl {

/// Runs steps through OpenCV's functions, to show how its results and times differ from ours. What OpenCV
/// lacks runs on the reference, and says so.
class OpenCvDevice final : public ReferenceDevice {
public:
    using ReferenceDevice::ReferenceDevice;

    static std::string libraryVersion();

    Execution run(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) override;
};

}  // namespace tl
