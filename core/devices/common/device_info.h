#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tl {

enum class DeviceType { Gpu, Cpu, Accelerator, Reference, OpenCv };

inline constexpr std::array kAllDeviceTypes{DeviceType::Gpu, DeviceType::Cpu, DeviceType::Accelerator,
                                            DeviceType::Reference, DeviceType::OpenCv};

std::string_view nameOf(DeviceType type);

struct DeviceInfo {
    int index = 0;
    std::string name;
    DeviceType type = DeviceType::Reference;
    std::string platform;
    std::string driver;
    int computeUnits = 0;
    std::int64_t memoryBytes = 0;
    std::int64_t largestBufferBytes = 0;
    /// The most that a run may hold, where the user has set that.
    std::optional<std::int64_t> memoryCap;

    /// Why it cannot run our kernels; empty where it can.
    std::string obstacle;
    /// As a CPU and an integrated GPU do.
    bool sharesHostMemory = false;
    /// It may take a subnormal f32 for 0.
    bool flushesSubnormals = false;

    bool isOpenCl() const { return type != DeviceType::Reference && type != DeviceType::OpenCv; }
    bool operator==(const DeviceInfo&) const = default;
};

}  // namespace tl
