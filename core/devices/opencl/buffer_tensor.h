#pragma once

#include "core/devices/common/device.h"
#include "core/devices/opencl/driver/buffer_pool.h"

namespace tl::opencl {

struct BufferTensor final : DeviceTensor {
    BufferTensor(const TensorDesc& desc, BufferPool::Lease lease)
        : DeviceTensor(desc), storage(std::move(lease)) {}

    BufferPool::Lease storage;
};

inline const BufferPool::Lease& storageOf(const DeviceTensor& tensor) {
    return dynamic_cast<const BufferTensor&>(tensor).storage;
}

inline const cl::Buffer& bufferOf(const DeviceTensor& tensor) {
    return storageOf(tensor)->buffer;
}

}  // namespace tl::opencl
