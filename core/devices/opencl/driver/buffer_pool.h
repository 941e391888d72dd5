#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <span>

#include "core/base/bytes.h"
#include "core/devices/opencl/driver/api.h"

namespace tl::opencl {

struct Storage {
    cl::Buffer buffer;
    /// The memory behind it, on a device that shares the host's.
    std::shared_ptr<const Bytes> host;
};

/// Hands out buffers and takes them back for reuse, since allocating one can cost more than a kernel.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
public:
    /// Any thread may drop it, also after the pool is gone.
    using Lease = std::shared_ptr<const Storage>;

    BufferPool(cl::Context context, const cl::Device& device, bool sharesHostMemory);

    Lease acquire(std::size_t size);

private:
    struct Idle {
        std::shared_ptr<Storage> storage;
        std::size_t size;
    };

    Storage allocate(std::size_t size) const;
    void release(const std::shared_ptr<Storage>& storage, std::size_t size);

    cl::Context context_;
    bool sharesHostMemory_;
    std::size_t largestBuffer_;
    std::size_t idleBudget_;

    std::mutex mutex_;
    /// Newest first.
    std::list<Idle> idle_;
    std::size_t idleBytes_ = 0;
};

/// A buffer over host memory, which `owner` keeps alive for as long as the driver has the buffer.
cl::Buffer wrapHostMemory(const cl::Context& context, cl_mem_flags access, std::span<const std::byte> memory,
                          std::shared_ptr<const void> owner);

}  // namespace tl::opencl
