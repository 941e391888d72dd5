#include "core/devices/reference/reference_device.h"

#include "core/base/parallel.h"
#include "core/devices/common/job.h"
#include "core/devices/common/stop.h"
#include "core/devices/common/stopwatch.h"
#include "core/ops/computation_kinds.h"
#include "core/ops/fusion/fault_count.h"
#include "core/ops/tile.h"
#include "core/ops/view/view.h"

namespace tl {

const Tensor& ReferenceDevice::valuesOf(const DeviceTensor& tensor) {
    return dynamic_cast<const HostTensor&>(tensor).values;
}

Upload ReferenceDevice::upload(const Tensor& tensor) {
    return {std::make_shared<HostTensor>(tensor)};
}

std::vector<Schedule> ReferenceDevice::schedules(const Computation& /*computation*/) const {
    return {};
}

Execution ReferenceDevice::run(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) {
    if (is<Reinterpretation>(*job.stage.computation)) {
        return {.output = upload(valuesOf(*inputs.front()).reinterpreted(job.output.whole)).tensor,
                .schedule = std::string(kSharesMemory)};
    }
    const Stopwatch stopwatch;
    const TileReader in(Device::valuesOf(inputs), job.inputs);
    const TensorDesc desc = job.output.desc();
    const Dims strides = desc.strides();
    Bytes output(desc.byteCount());
    parallelFor(desc.size.n * desc.size.h, [&](std::int64_t row) {
        for (Dims at{row / desc.size.h, 0, row % desc.size.h, 0}; at.w < desc.size.w; ++at.w) {
            throwIfStopped(stop);
            for (at.c = 0; at.c < desc.size.c; ++at.c) {
                const double value = job.stage.computation->reference(in, job.output.region.origin + at);
                storeElement(desc.dtype, output.data(), at.dot(strides), value);
            }
        }
    });
    return withFaults({.output = upload({desc, std::move(output)}).tensor,
                       .kernelMs = stopwatch.ms(),
                       .schedule = "reference",
                       .finding = job.stage.computation->finding(in, job.output.region)},
                      job, inputs);
}

Execution ReferenceDevice::withFaults(Execution execution, const Job& job, const DeviceInputs& inputs) {
    if (job.countsFaults) {
        execution.faults = countFaults(*job.stage.computation, Device::valuesOf(inputs),
                                       valuesOf(*execution.output), job.output.region);
    }
    return execution;
}

Download ReferenceDevice::read(const DeviceTensor& tensor, const Region& region) {
    return {valuesOf(tensor).cropped(region)};
}

Tensor ReferenceDevice::render(const DeviceTensor& tensor, const View& view) {
    return tl::render(valuesOf(tensor), view);
}

Extent ReferenceDevice::extentOf(const DeviceTensor& tensor) {
    return tl::extentOf(valuesOf(tensor));
}

Summary ReferenceDevice::summarize(const DeviceTensor& tensor, const Region& region) {
    return tl::summarize(valuesOf(tensor), region);
}

Histogram ReferenceDevice::histogram(const DeviceTensor& tensor, const Region& region,
                                     const Interval& range) {
    return tl::histogram(valuesOf(tensor), region, range);
}

double ReferenceDevice::measureCopyRate() {
    constexpr std::int64_t kChunk = 1 << 20;
    constexpr std::int64_t kChunks = 128;
    Bytes from(kChunk * kChunks);
    Bytes to(from.size());
    std::ranges::fill(from.span(), std::byte{1});
    std::array<double, 5> times{};
    for (double& ms : times) {
        const Stopwatch stopwatch;
        parallelFor(kChunks, [&](std::int64_t i) {
            std::memcpy(to.data() + i * kChunk, from.data() + i * kChunk, kChunk);
        });
        ms = stopwatch.ms();
    }
    std::ranges::sort(times);
    return 2e-6 * static_cast<double>(from.size()) / times[times.size() / 2];
}

}  // namespace tl
