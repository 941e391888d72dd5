// One chain on many devices, each against the reference.
#pragma once

#include "core/compare/comparison.h"

namespace tl {

struct DeviceColumn {
    DeviceInfo device;
    /// Absent where the device failed.
    std::optional<Comparison> comparison;
    std::string error;
};

/// A device that fails gets its error, and the others go on. Throws UserError for a chain that cannot run
/// anywhere, and Cancelled.
std::vector<DeviceColumn> compareDevices(const std::vector<DeviceInfo>& devices, const KeyedTensor& input,
                                         const Pipeline& pipeline, const ToleranceOverride& chosen = {},
                                         const std::stop_token& stop = {},
                                         const std::function<void(const DeviceInfo&)>& onStart = {});

/// The column that ran a step soonest and rightly, on its own device. Nothing where none did.
std::optional<std::size_t> fastestAt(const std::vector<DeviceColumn>& columns, int step);

/// The verdict, the largest error and the time of a step that is switched on.
std::string cellOf(const DeviceColumn& column, int step);

/// A heading, and a row for each step with each device's verdict, largest error and time.
std::vector<std::vector<std::string>> deviceTable(const std::vector<DeviceColumn>& columns,
                                                  const Pipeline& pipeline);

}  // namespace tl
