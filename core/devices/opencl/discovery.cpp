#include "core/devices/opencl/discovery.h"

#include "core/devices/opencl/opencl_device.h"

namespace tl::opencl {
namespace {

std::vector<cl::Device> findDevices() {
    // The loader reports a machine without drivers, and a platform without devices, as errors.
    cl_uint count = 0;
    if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) {
        return {};
    }
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> all;
    for (const cl::Platform& platform : platforms) {
        if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) == CL_SUCCESS) {
            std::vector<cl::Device> devices;
            platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
            all.insert(all.end(), devices.begin(), devices.end());
        }
    }
    return all;
}

/// One that claims several types, as a simulator does, is neither a GPU nor a CPU.
DeviceType typeOf(const cl::Device& device) {
    switch (device.getInfo<CL_DEVICE_TYPE>() & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT}) {
    case CL_DEVICE_TYPE_GPU: return DeviceType::Gpu;
    case CL_DEVICE_TYPE_CPU: return DeviceType::Cpu;
    default: return DeviceType::Accelerator;
    }
}

std::string obstacleOf(const cl::Device& device) {
    // The specification fixes this form: "OpenCL C 1.2" and then the vendor's own words.
    const std::string language = device.getInfo<CL_DEVICE_OPENCL_C_VERSION>().substr(0, 12);
    if (language < "OpenCL C 1.2") {
        return "its driver has " + language + ", and 1.2 is needed";
    }
    if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE) {
        return "its driver says that it is not available";
    }
    if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE) {
        return "its driver has no compiler";
    }
    return device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() == CL_FALSE ? "it is big-endian" : "";
}

}  // namespace

const std::vector<cl::Device>& allDevices() {
    // Never destroyed: a driver may be gone by the time that static destructors run.
    static const auto* const devices = new std::vector(guarded(findDevices));
    return *devices;
}

std::vector<DeviceInfo> listDevices() {
    return guarded([] {
        std::vector<DeviceInfo> infos;
        for (const cl::Device& device : allDevices()) {
            infos.push_back({static_cast<int>(infos.size()), device.getInfo<CL_DEVICE_NAME>(), typeOf(device),
                             cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>(),
                             device.getInfo<CL_DRIVER_VERSION>(),
                             static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
                             static_cast<std::int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
                             static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>())});
            cl_bool isUnified = CL_FALSE;
            device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &isUnified);
            infos.back().flushesSubnormals =
                (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) == 0;
            infos.back().obstacle = obstacleOf(device);
            // A simulator claims so too, but should see the transfers that a GPU does.
            infos.back().sharesHostMemory = typeOf(device) == DeviceType::Cpu ||
                                            (typeOf(device) == DeviceType::Gpu && isUnified == CL_TRUE);
        }
        return infos;
    });
}

}  // namespace tl::opencl
