#pragma once

#include <span>

#include "core/devices/kernel_process/messages.h"
#include "core/devices/opencl/driver/api.h"

namespace tl::opencl {

/// A tensor on the device, as a buffer or as an image. Throws cl::Error.
class DeviceMemory {
public:
    DeviceMemory(const cl::CommandQueue& queue, const BufferShape& shape, BoundArgument::Image image);

    const cl::Memory& memory() const { return isImage() ? static_cast<const cl::Memory&>(image_) : buffer_; }
    void write(std::span<const std::byte> bytes) const;
    std::vector<std::byte> read() const;

private:
    bool isImage() const { return image_() != nullptr; }
    std::array<std::size_t, 3> region() const;

    cl::CommandQueue queue_;
    BufferShape shape_;
    cl::Buffer buffer_;
    cl::Image2D image_;
    /// An image has four where the device has no format with the tensor's own number.
    std::int64_t channels_;
    /// What makes a missing alpha opaque.
    double opaque_ = 1;
};

}  // namespace tl::opencl
