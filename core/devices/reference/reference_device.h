#pragma once

#include "core/devices/common/device.h"

namespace tl {

/// Values in host memory. Any device can show one, which is where a result too large for it lives.
struct HostTensor final : DeviceTensor {
    explicit HostTensor(Tensor tensor) : DeviceTensor(tensor.desc()), values(std::move(tensor)) {}

    Tensor values;
};

/// Runs each operation's plain C++ definition on the host.
class ReferenceDevice : public Device {
public:
    using Device::Device;

    Upload upload(const Tensor& tensor) override;
    std::vector<Schedule> schedules(const Computation& computation) const override;
    Execution run(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) override;
    Download read(const DeviceTensor& tensor, const Region& region) override;
    Tensor render(const DeviceTensor& tensor, const View& view) override;
    Extent extentOf(const DeviceTensor& tensor) override;
    Summary summarize(const DeviceTensor& tensor, const Region& region) override;
    Histogram histogram(const DeviceTensor& tensor, const Region& region, const Interval& range) override;
    double measureCopyRate() override;

protected:
    static const Tensor& valuesOf(const DeviceTensor& tensor);
    /// Adds the counts of faults, where the job wants them.
    Execution withFaults(Execution execution, const Job& job, const DeviceInputs& inputs);
};

}  // namespace tl
