#include "core/devices/opencl/driver/quirks.h"

#include <algorithm>

#include "core/devices/opencl/driver/program_cache.h"
#include "core/ops/device_plan.h"

namespace tl::opencl {
namespace {

struct ProvenDriver {
    DeviceType type;
    std::string_view platform;
    /// How the driver's version starts.
    std::string_view version;
    /// A part of the device's name.
    std::string_view device;
};

/// As in docs/devices.md. Mesa is left out, since it has miscompiled kernels of ours.
constexpr std::array<ProvenDriver, 5> kProvenDrivers{
    {{DeviceType::Cpu, "Portable Computing Language", "3.1", ""},
     {DeviceType::Cpu, "Intel(R) OpenCL", "2026.", ""},
     {DeviceType::Gpu, "NVIDIA CUDA", "580.", "H100"},
     {DeviceType::Gpu, "NVIDIA CUDA", "580.", "H200"},
     {DeviceType::Accelerator, "Oclgrind", "", ""}}};

bool isProven(const DeviceInfo& info) {
    return std::ranges::any_of(kProvenDrivers, [&](const ProvenDriver& proven) {
        return info.type == proven.type && info.platform == proven.platform &&
               info.driver.starts_with(proven.version) && info.name.find(proven.device) != std::string::npos;
    });
}

/// Mesa's llvmpipe ends a work-item's loops after 65,535 rounds.
std::int64_t probeLoopLimit(const cl::CommandQueue& queue, ProgramCache& programs) {
    constexpr cl_int kRounds = 100'000;
    cl::Kernel kernel =
        programs.get(ProgramSource(1).include("common/count_rounds.cl").text(), "count_rounds").kernel;
    cl_float counted = 0;
    const cl::Buffer result(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_WRITE_ONLY, sizeof counted);
    kernel.setArg(0, result);
    kernel.setArg(1, kRounds);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1), cl::NDRange(1));
    queue.enqueueReadBuffer(result, CL_TRUE, 0, sizeof counted, &counted);
    return counted < kRounds ? static_cast<std::int64_t>(counted) : 0;
}

}  // namespace

Quirks quirksOf(const DeviceInfo& info, const cl::CommandQueue& queue, ProgramCache& programs) {
    const cl_device_fp_config floats = queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_SINGLE_FP_CONFIG>();
    const bool isUnproven = !isProven(info);
    // Intel's CPU runtime does not claim fma, though it has the instruction.
    return {.isUnproven = isUnproven,

            .emulatesFma = isUnproven && (floats & CL_FP_FMA) == 0,
            .loopLimit = isUnproven ? probeLoopLimit(queue, programs) : 0};
}

}  // namespace tl::opencl
