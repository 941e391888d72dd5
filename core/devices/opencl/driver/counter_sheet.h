#pragma once

#include "core/devices/opencl/driver/buffer_pool.h"

namespace tl::opencl {

/// The counters of tally.cl for many plans in a row. Clearing and reading a buffer for each plan would take
/// longer than a small layer does.
class CounterSheet {
public:
    /// One plan's part of a sheet.
    struct Counters {
        std::shared_ptr<CounterSheet> sheet;
        /// In words.
        std::size_t first = 0;
        std::size_t count = 0;

        /// Waits for the queue. No plan can join the sheet after that.
        std::vector<std::int64_t> totals() const;
    };

    /// Takes `count` counters from `open`, which it first replaces where that is full or has been read.
    static Counters reserve(std::weak_ptr<CounterSheet>& open, std::size_t count,
                            const cl::CommandQueue& queue, BufferPool& buffers);

    CounterSheet(cl::CommandQueue queue, BufferPool& buffers, std::size_t words);

    const cl::Buffer& buffer() const { return storage_->buffer; }

private:
    cl::CommandQueue queue_;
    BufferPool::Lease storage_;
    std::size_t words_;
    std::size_t used_ = 0;
    /// Empty until the sheet is read.
    std::vector<cl_uint> values_;
};

}  // namespace tl::opencl
