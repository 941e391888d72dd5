#pragma once

#include "core/devices/device.h"

namespace tl {

/// Runs each operation's plain C++ definition on the host.
class ReferenceDevice : public Device {
public:
    using Device::Device;

    Upload upload(const Tensor& tensor) override;
    std::vector<Schedule> schedules(const Computation& computation) const override;
    Execution run(const Job& job, const DeviceTensor& input, const std::stop_token& stop) override;
    Download read(const DeviceTensor& tensor, const Region& region) override;
    Tensor render(const DeviceTensor& tensor, const View& view) override;
    Summary summarize(const DeviceTensor& tensor, const Region& region) override;
    Histogram histogram(const DeviceTensor& tensor, const Region& region, const Interval& range) override;
    double measureCopyRate() override;

protected:
    static const Tensor& valuesOf(const DeviceTensor& tensor);
};

}  // namespace tl
