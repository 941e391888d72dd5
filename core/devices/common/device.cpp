#include "core/devices/common/device.h"

#include <utility>

#include "core/ops/device_plan.h"

namespace tl {

std::vector<Schedule> Device::candidates(const Computation& computation) const {
    return schedules(computation);
}

StartedJob Device::start(const Job& job, const DeviceTensor& input, const std::stop_token& stop) {
    Execution execution = run(job, input, stop);
    SharedDeviceTensor output = std::exchange(execution.output, nullptr);
    return {std::move(output), [execution] { return execution; }};
}

}  // namespace tl
