#include "core/devices/common/device.h"

#include "core/ops/device_plan.h"

namespace tl {

std::vector<Schedule> Device::candidates(const Computation& computation) const {
    return schedules(computation);
}

}  // namespace tl
