#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/devices/common/device_info.h"

namespace tl {
struct Stage;
}

namespace tl::opencl {

/// The names of one device's fastest schedules, kept in a file that all devices and programs share.
class Tuning {
public:
    /// With an empty `file`, nothing is kept. One that is damaged counts as empty.
    Tuning(std::filesystem::path file, const DeviceInfo& device);

    /// Empty where no such stage was tuned.
    std::string winnerFor(const Stage& stage) const;
    /// Throws UserError.
    void store(const Stage& stage, const std::string& schedule);

private:
    std::filesystem::path file_;
    std::string device_;
    std::map<std::string, std::string> winners_;
};

}  // namespace tl::opencl
