#include "core/devices/opencl/copy_rate.h"

#include <algorithm>

namespace tl::opencl {

double copyRateOf(Launcher& launcher, const DeviceInfo& info, const DeviceTraits& traits) {
    // Well past any cache, unless the device is as small as a simulator.
    const std::int64_t wanted = info.type == DeviceType::Gpu ? 512 << 20 : 128 << 20;
    const bool isTiny = info.memoryBytes < 4 * std::int64_t{128 << 20};
    const std::int64_t size = isTiny ? 1 << 20 : std::min(wanted, roundUp(info.memoryBytes / 8, 1 << 20));
    const int group =
        traits.isCpu ? 1 : std::min(traits.tensorCoreLocalBytes > 0 ? 256 : 64, traits.maxGroupSize);
    const int vectors = traits.isCpu ? 4096 : 2;
    ProgramSource source(size);
    source.define("GROUP", group).define("VECTORS", vectors).include("common/copy.cl");
    const DevicePlan plan{{{source.text(),
                            "copy",
                            {KernelArgument::input(), KernelArgument::output()},
                            {size / 16 / vectors, 1, 1},
                            {group, 1}}}};
    return guarded([&] {
        const BufferPool::Lease input = launcher.buffers().acquire(size);
        launcher.queue().enqueueFillBuffer(
            input->buffer, cl_uint4{{0x9E3779B9, 0x7F4A7C15, 0xF39CC060, 0x5CEDC834}}, 0, size);
        std::array<double, 7> times{};
        std::ranges::generate(times,
                              [&] { return launcher.execute(plan, input->buffer, size).report.kernelMs; });
        std::ranges::sort(times);
        return 2e-6 * static_cast<double>(size) / times[times.size() / 2];
    });
}

}  // namespace tl::opencl
