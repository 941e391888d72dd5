#include "core/devices/common/device.h"

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "core/ops/users_kernel.h"

namespace tl {

std::vector<Schedule> Device::candidates(const Computation& computation) const {
    return schedules(computation);
}

std::vector<Schedule> Device::fallbacks(const Computation& computation) const {
    return schedules(computation);
}

DriverProgram Device::programOf(const Launch& launch) const {
    return {launch.source};
}

DevicePlan Device::planOf(const Job& /*job*/, std::string_view /*schedule*/) const {
    return {};
}

KernelSignature Device::describe(const KernelProgram& /*program*/, const std::stop_token& /*stop*/) {
    throw DeviceError("a kernel of your own needs an OpenCL device");
}

std::vector<Tensor> Device::valuesOf(const DeviceInputs& tensors) {
    std::vector<Tensor> values;
    std::ranges::transform(tensors, std::back_inserter(values),
                           [this](const SharedDeviceTensor& tensor) { return valuesOf(*tensor); });
    return values;
}

StartedJob Device::start(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) {
    Execution execution = run(job, inputs, stop);
    SharedDeviceTensor output = std::exchange(execution.output, nullptr);
    return {std::move(output), [execution] { return execution; }};
}

}  // namespace tl
