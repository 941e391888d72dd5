#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/devices/common/device_info.h"

namespace tl {

struct Schedule;
struct Stage;

/// The names of one device's fastest schedules and of those that it gets wrong, kept in a file that all
/// devices and programs share.
class Tuning {
public:
    /// With an empty `file`, nothing is kept. One that is damaged counts as empty.
    Tuning(std::filesystem::path file, const DeviceInfo& device);

    /// Empty where no such stage was tuned.
    std::string winnerFor(const Stage& stage) const;
    /// Throws UserError.
    void store(const Stage& stage, const std::string& schedule);

    /// These two go by the operation, the kernel and the size of its groups, whatever the shape.
    bool isRejected(const Stage& stage, const Schedule& schedule) const;
    /// Throws UserError.
    void reject(const Stage& stage, const Schedule& schedule);

private:
    void storeEntry(const std::string& key, const std::string& value);

    std::filesystem::path file_;
    std::string device_;
    std::map<std::string, std::string> winners_;
};

}  // namespace tl
