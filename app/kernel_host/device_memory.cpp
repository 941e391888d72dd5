#include "app/kernel_host/device_memory.h"

#include <algorithm>

#include "core/tensor/element.h"

namespace tl::opencl {
namespace {

cl_channel_type channelTypeOf(DType type, BoundArgument::Image image) {
    // In the order of DType.
    constexpr std::array<cl_channel_type, 8> kOfFloats{
        CL_UNORM_INT8, CL_SNORM_INT8, CL_UNORM_INT16, CL_SNORM_INT16, 0, 0, CL_HALF_FLOAT, CL_FLOAT};
    constexpr std::array<cl_channel_type, 8> kOfIntegers{CL_UNSIGNED_INT8,  CL_SIGNED_INT8,
                                                         CL_UNSIGNED_INT16, CL_SIGNED_INT16,
                                                         CL_UNSIGNED_INT32, CL_SIGNED_INT32};
    return (image == BoundArgument::Image::OfFloats ? kOfFloats
                                                    : kOfIntegers)[static_cast<std::size_t>(type)];
}

}  // namespace

DeviceMemory::DeviceMemory(const cl::CommandQueue& queue, const BufferShape& shape,
                           BoundArgument::Image image)
    : queue_(queue), shape_(shape), channels_(shape.size.c) {
    const auto context = queue.getInfo<CL_QUEUE_CONTEXT>();
    if (image == BoundArgument::Image::No) {
        buffer_ = cl::Buffer(context, CL_MEM_READ_WRITE, shape.byteCount());
        return;
    }
    cl::ImageFormat format(channels_ == 1 ? CL_R : CL_RG, channelTypeOf(shape.dtype, image));
    std::vector<cl::ImageFormat> supported;
    context.getSupportedImageFormats(CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, &supported);
    if (channels_ > 2 || std::ranges::none_of(supported, [&](const cl::ImageFormat& each) {
            return each.image_channel_order == format.image_channel_order &&
                   each.image_channel_data_type == format.image_channel_data_type;
        })) {
        format.image_channel_order = CL_RGBA;
        channels_ = 4;
    }
    opaque_ =
        image == BoundArgument::Image::OfFloats || shape.size.c == 3 ? nominalRange(shape.dtype).high : 1;
    image_ = cl::Image2D(context, CL_MEM_READ_WRITE, format, shape.size.w, shape.size.h);
}

std::array<std::size_t, 3> DeviceMemory::region() const {
    return {static_cast<std::size_t>(shape_.size.w), static_cast<std::size_t>(shape_.size.h), 1};
}

void DeviceMemory::write(std::span<const std::byte> bytes) const {
    if (!isImage()) {
        queue_.enqueueWriteBuffer(buffer_, CL_TRUE, 0, bytes.size(), bytes.data());
        return;
    }
    const std::int64_t own = shape_.size.c * sizeOf(shape_.dtype);
    const std::int64_t wide = channels_ * sizeOf(shape_.dtype);
    std::array<std::byte, 16> pixel{};
    storeElement(shape_.dtype, pixel.data(), 3, opaque_);
    std::vector<std::byte> pixels(bytes.size() / own * wide);
    for (std::int64_t i = 0; i * own < std::ssize(bytes); ++i) {
        std::copy_n(&bytes[i * own], own, pixel.begin());
        std::copy_n(pixel.begin(), wide, &pixels[i * wide]);
    }
    queue_.enqueueWriteImage(image_, CL_TRUE, {}, region(), 0, 0, pixels.data());
}

std::vector<std::byte> DeviceMemory::read() const {
    std::vector<std::byte> bytes(shape_.byteCount());
    if (!isImage()) {
        queue_.enqueueReadBuffer(buffer_, CL_TRUE, 0, bytes.size(), bytes.data());
        return bytes;
    }
    const std::int64_t own = shape_.size.c * sizeOf(shape_.dtype);
    const std::int64_t wide = channels_ * sizeOf(shape_.dtype);
    std::vector<std::byte> pixels(bytes.size() / own * wide);
    queue_.enqueueReadImage(image_, CL_TRUE, {}, region(), 0, 0, pixels.data());
    for (std::int64_t i = 0; i * own < std::ssize(bytes); ++i) {
        std::copy_n(&pixels[i * wide], own, &bytes[i * own]);
    }
    return bytes;
}

}  // namespace tl::opencl
