#include "core/devices/opencl/driver/buffer_pool.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/bytes.h"

namespace tl::opencl {

BufferPool::BufferPool(cl::Context context, const cl::Device& device, bool sharesHostMemory)
    : context_(std::move(context)),
      sharesHostMemory_(sharesHostMemory),
      largestBuffer_(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
      idleBudget_(std::min<std::size_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() / 8,
                                        std::size_t{sharesHostMemory ? 384U : 4096U} << 20U)) {}

BufferPool::Lease BufferPool::acquire(std::size_t size) {
    if (size > largestBuffer_) {
        throw DeviceError(fmt::format("a buffer of {} MiB is needed, but the device's largest is {} MiB",
                                      size >> 20U, largestBuffer_ >> 20U));
    }
    std::shared_ptr<Storage> storage;
    {
        const std::scoped_lock lock(mutex_);
        if (const auto found = std::ranges::find(idle_, size, &Idle::size); found != idle_.end()) {
            storage = std::move(found->storage);
            idle_.erase(found);
            idleBytes_ -= size;
        }
    }
    const auto owned = storage ? storage : std::make_shared<Storage>(allocate(size));
    return {owned.get(), [owned, size, pool = weak_from_this()](const Storage* /*storage*/) {
                if (const auto alive = pool.lock()) {
                    alive->release(owned, size);
                }
            }};
}

Storage BufferPool::allocate(std::size_t size) const {
    if (!sharesHostMemory_) {
        // Kernels may read the whole word that holds the last element.
        return {{context_, CL_MEM_READ_WRITE, (size + 3) / 4 * 4}};
    }
    // Touching the pages now keeps their faults out of the first kernel's time.
    constexpr std::size_t kPage = 4096;
    auto memory = std::make_shared<Bytes>(size);
    for (std::size_t i = 0; i < size; i += kPage) {
        memory->data()[i] = {};
    }
    return {wrapHostMemory(context_, CL_MEM_READ_WRITE, memory->span(), memory), memory};
}

void BufferPool::release(const std::shared_ptr<Storage>& storage, std::size_t size) {
    constexpr std::size_t kMostIdle = 64;
    const std::scoped_lock lock(mutex_);
    idle_.push_front({storage, size});
    idleBytes_ += size;
    while (idleBytes_ > idleBudget_ || idle_.size() > kMostIdle) {
        idleBytes_ -= idle_.back().size;
        idle_.pop_back();
    }
}

cl::Buffer wrapHostMemory(const cl::Context& context, cl_mem_flags access, std::span<const std::byte> memory,
                          std::shared_ptr<const void> owner) {
    using Owner = std::shared_ptr<const void>;
    cl::Buffer buffer(context, access | CL_MEM_USE_HOST_PTR, memory.size(),
                      const_cast<std::byte*>(memory.data()));
    buffer.setDestructorCallback([](cl_mem /*buffer*/, void* held) { delete static_cast<Owner*>(held); },
                                 new Owner(std::move(owner)));
    return buffer;
}

}  // namespace tl::opencl
