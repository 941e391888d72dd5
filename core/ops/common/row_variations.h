#pragma once

#include "core/ops/device_plan.h"

namespace tl {

/// Other groups and columns per work-item for a `rowSchedule`. A CPU's takes whole rows, and has none.
inline std::vector<Schedule> rowVariations(const Schedule& base, const DeviceTraits& device) {
    std::vector<Schedule> all;
    if (device.isCpu) {
        return all;
    }
    for (Schedule other : variationsOf(base, device, {{32, 8}, {64, 2}, {256, 1}}, {1})) {
        for (const int columns : {1, 2, 4, 8}) {
            other.item[0] = columns;
            all.push_back(other);
        }
    }
    return all;
}

}  // namespace tl
