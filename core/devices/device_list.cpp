#include "core/devices/device_list.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <thread>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/devices/opencl/opencl_device.h"
#include "core/devices/opencv/opencv_device.h"
#include "core/devices/reference/reference_device.h"
#include "core/io/common/file_ref.h"

namespace tl {
namespace {

std::string lowered(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return result;
}

std::string listed(const std::vector<const DeviceInfo*>& devices) {
    std::vector<std::string> names(devices.size());
    std::ranges::transform(devices, names.begin(), [](const DeviceInfo* info) {
        return fmt::format("{} ({})", info->index, info->name);
    });
    return fmt::format("{}", fmt::join(names, ", "));
}

/// Lower is better. DeviceType lists the types from the best on, and a discrete GPU has memory of its own.
std::tuple<bool, DeviceType, bool> rankOf(const DeviceInfo& info) {
    return {!info.obstacle.empty(), info.type, info.type == DeviceType::Gpu && info.sharesHostMemory};
}

std::string adviceFor(const std::vector<DeviceInfo>& openCl) {
    std::string advice;
    if (std::ranges::none_of(openCl, [](const DeviceInfo& info) { return info.obstacle.empty(); })) {
        advice = std::string(openCl.empty() ? "No OpenCL driver was found"
                                            : "No OpenCL device here can run Tensorloupe") +
                 ", so steps run on the slow reference. Install pocl-opencl-icd for the CPU, or your GPU's "
                 "driver: "
                 "nvidia-opencl-icd for NVIDIA, intel-opencl-icd for Intel, and ROCm's OpenCL or Mesa's "
                 "rusticl for AMD.";
    }
    std::error_code ignored;
    if (std::ranges::count(openCl, DeviceType::Gpu, &DeviceInfo::type) == 0 &&
        std::filesystem::exists("/dev/nvidiactl", ignored)) {
        advice += advice.empty() ? "" : " ";
        advice +=
            "An NVIDIA GPU is present but not registered with OpenCL. Put the line libnvidia-opencl.so.1 in "
            "/etc/OpenCL/vendors/nvidia.icd, or in an .icd file in the folder that OCL_ICD_VENDORS names.";
    }
    return advice;
}

}  // namespace

std::string_view nameOf(DeviceType type) {
    constexpr std::array kNames{"gpu", "cpu", "accelerator", "reference", "opencv"};
    return kNames[static_cast<std::size_t>(type)];
}

DeviceList DeviceList::discover() {
    DeviceList list{opencl::listDevices()};
    list.advice = adviceFor(list.devices);
    const auto index = static_cast<int>(list.devices.size());
    const auto cores = static_cast<int>(std::thread::hardware_concurrency());
    list.devices.push_back({index, "reference", DeviceType::Reference, "built in", "", cores});
    list.devices.push_back(
        {index + 1, "opencv", DeviceType::OpenCv, "OpenCV", OpenCvDevice::libraryVersion(), cores});
    return list;
}

const DeviceInfo& DeviceList::preferred() const {
    return *std::ranges::min_element(devices, {}, rankOf);
}

const DeviceInfo& DeviceList::choose(std::string_view text) const {
    if (text.empty()) {
        return preferred();
    }
    const std::string wanted = lowered(text);
    // An index or a type that is missing must not match a part of some other device's name.
    const bool isIndexOrType =
        wanted == "gpu" || wanted == "cpu" || wanted == "accelerator" ||
        (wanted.size() < 3 && wanted.find_first_not_of("0123456789") == std::string::npos);
    std::vector<const DeviceInfo*> all;
    std::vector<const DeviceInfo*> matches;
    for (const DeviceInfo& info : devices) {
        if (wanted == std::to_string(info.index)) {
            return info;
        }
        if (wanted == nameOf(info.type)) {
            return *std::ranges::min_element(devices, {}, [&](const DeviceInfo& other) {
                return std::pair(other.type != info.type, rankOf(other));
            });
        }
        all.push_back(&info);
        if (!isIndexOrType && lowered(info.name).find(wanted) != std::string::npos) {
            matches.push_back(&info);
        }
    }
    if (matches.size() > 1) {
        throw UserError(
            fmt::format("'{}' matches several devices; give an index: {}", text, listed(matches)));
    }
    if (matches.empty()) {
        throw UserError(fmt::format("there is no device '{}'; the devices are {}{}{}", text, listed(all),
                                    advice.empty() ? "" : ". ", advice));
    }
    return *matches.front();
}

const DeviceInfo* DeviceList::deviceOrFile(const std::string& text) const {
    try {
        return &choose(text);
    } catch (const UserError& error) {
        std::error_code ignored;
        if (std::filesystem::exists(FileRef::parse(text).path, ignored)) {
            return nullptr;
        }
        throw UserError(fmt::format("there is no file '{}', and {}", text, error.what()));
    }
}

std::unique_ptr<Device> openDevice(const DeviceInfo& info) {
    if (!info.obstacle.empty()) {
        throw DeviceError(fmt::format("{} cannot be used: {}", info.name, info.obstacle));
    }
    if (info.isOpenCl()) {
        return opencl::open(info, opencl::Options::standard());
    }
    if (info.type == DeviceType::OpenCv) {
        return std::make_unique<OpenCvDevice>(info);
    }
    return std::make_unique<ReferenceDevice>(info);
}

}  // namespace tl
