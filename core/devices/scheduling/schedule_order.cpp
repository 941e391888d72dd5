#include "core/devices/scheduling/schedule_order.h"

#include <algorithm>

namespace tl {

std::vector<DeviceTraits> everHumblerTraits(const DeviceTraits& device) {
    constexpr int kSmallGroup = 64;
    constexpr std::int64_t kLittleLocalMemory = 16 << 10;
    return {device,
            {device.isCpu, device.computeUnits, std::min(kSmallGroup, device.maxGroupSize),
             std::min(kLittleLocalMemory, device.localBytes)},
            {.computeUnits = device.computeUnits}};
}

std::vector<Schedule> schedulesToTry(const Computation& computation, const DeviceTraits& device) {
    std::vector<Schedule> all;
    for (const DeviceTraits& traits : everHumblerTraits(device)) {
        for (const Schedule& schedule : computation.schedules(traits)) {
            if (std::ranges::count(all, schedule) == 0) {
                all.push_back(schedule);
            }
        }
    }
    return all;
}

}  // namespace tl
