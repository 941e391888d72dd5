#include "core/devices/opencl/driver/traits.h"

#include <algorithm>

namespace tl::opencl {
namespace {

/// The local memory that a kernel can have on an H100.
constexpr int kHopperKibibytes = 226;

/// The driver reports 48 KiB and no tensor cores, whatever the GPU has.
std::int64_t probeTensorCores(const cl::Device& device, ProgramCache& programs) {
    // The instructions came with Ampere. Pascal and Turing run the plain schedules, in what the driver
    // reports.
    constexpr cl_uint kAmpere = 8;
    if (device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() < kAmpere) {
        return 0;
    }
    for (const int kibibytes : {kHopperKibibytes, 162, 98, 47}) {
        if (programs.probe(ProgramSource(1)
                               .define("PROBED_BYTES", kibibytes << 10)
                               .include("neural/tensor_cores.cl")
                               .text())) {
            programs.define("HAS_PTX");
            return kibibytes << 10;
        }
    }
    return 0;
}

bool probeWgmma(ProgramCache& programs) {
    return programs.probe(ProgramSource(1)
                              .define("PROBES_WGMMA", 1)
                              .include("neural/tensor_cores.cl")
                              .include("neural/warpgroups.cl")
                              .text());
}

/// Most of Intel's GPUs offer 8, 16 and 32. Xe2 has only the last two.
int subGroupSizeOf(const cl::Device& device) {
    std::vector<std::size_t> sizes;
    device.getInfo(CL_DEVICE_SUB_GROUP_SIZES_INTEL, &sizes);
    std::erase_if(sizes, [](std::size_t size) { return size < 8; });
    return sizes.empty() ? 0 : static_cast<int>(std::ranges::min(sizes));
}

}  // namespace

DeviceTraits traitsOf(const cl::Device& device, bool asCpu, ProgramCache& programs) {
    const std::string extensions = " " + device.getInfo<CL_DEVICE_EXTENSIONS>() + " ";
    const auto offers = [&](const std::string& name) {
        return extensions.find(" " + name + " ") != std::string::npos;
    };
    constexpr cl_device_fp_config kExactHalf = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    const std::int64_t tensorCoreBytes =
        offers("cl_nv_device_attribute_query") ? probeTensorCores(device, programs) : 0;
    return {asCpu,
            static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
            static_cast<int>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()),
            static_cast<std::int64_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()),
            tensorCoreBytes,
            offers("cl_intel_subgroups") && offers("cl_intel_required_subgroup_size") ? subGroupSizeOf(device)
                                                                                      : 0,
            offers("cl_khr_fp16") && (device.getInfo<CL_DEVICE_HALF_FP_CONFIG>() & kExactHalf) == kExactHalf,
            tensorCoreBytes == kHopperKibibytes << 10 && probeWgmma(programs),
            device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>() == 16};
}

}  // namespace tl::opencl
