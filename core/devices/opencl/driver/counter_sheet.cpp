#include "core/devices/opencl/driver/counter_sheet.h"

#include <algorithm>

#include "core/ops/device_plan.h"

namespace tl::opencl {

CounterSheet::CounterSheet(cl::CommandQueue queue, BufferPool& buffers, std::size_t words)
    : queue_(std::move(queue)), storage_(buffers.acquire(words * sizeof(cl_uint))), words_(words) {
    queue_.enqueueFillBuffer(buffer(), cl_uint{0}, 0, words * sizeof(cl_uint));
}

CounterSheet::Counters CounterSheet::reserve(std::weak_ptr<CounterSheet>& open, std::size_t count,
                                             const cl::CommandQueue& queue, BufferPool& buffers) {
    constexpr std::size_t kUsualWords = 1 << 14;
    const std::size_t words = count * kCounterCopies;
    std::shared_ptr<CounterSheet> sheet = open.lock();
    if (!sheet || !sheet->values_.empty() || sheet->used_ + words > sheet->words_) {
        open = sheet = std::make_shared<CounterSheet>(queue, buffers, std::max(words, kUsualWords));
    }
    sheet->used_ += words;
    return {sheet, sheet->used_ - words, count};
}

std::vector<std::int64_t> CounterSheet::Counters::totals() const {
    std::vector<std::int64_t> all(count);
    if (count > 0 && sheet->values_.empty()) {
        std::vector<cl_uint> values(sheet->used_);
        sheet->queue_.enqueueReadBuffer(sheet->buffer(), CL_TRUE, 0, values.size() * sizeof(cl_uint),
                                        values.data());
        sheet->values_ = std::move(values);
    }
    for (std::size_t i = 0; i < count * kCounterCopies; ++i) {
        all[i % count] += sheet->values_[first + i];
    }
    return all;
}

}  // namespace tl::opencl
