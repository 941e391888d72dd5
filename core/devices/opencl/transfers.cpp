#include "core/devices/opencl/transfers.h"

#include <atomic>
#include <cstring>
#include <thread>

#include "core/tensor/parallel.h"

namespace tl::opencl {
namespace {

// Each chunk costs the driver a call, and the first and last ones overlap with nothing.
constexpr std::size_t kChunk = std::size_t{4} << 20U;
constexpr std::size_t kMostLanes = 12;
constexpr std::size_t kLeastStaged = std::size_t{8} << 20U;

}  // namespace

Transfers::~Transfers() {
    for (const Lane& lane : lanes_) {
        // The C calls do not throw.
        clEnqueueUnmapMemObject(queue_(), lane.pinned(), lane.memory, 0, nullptr, nullptr);
        clFinish(queue_());
    }
}

void Transfers::write(const cl::Buffer& buffer, std::span<const std::byte> bytes) {
    if (bytes.size() < kLeastStaged) {
        queue_.enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes.size(), bytes.data());
        queue_.finish();
        return;
    }
    inChunks(bytes.size(), [&](const Lane& lane, std::size_t offset, std::size_t count) {
        std::memcpy(lane.memory, bytes.data() + offset, count);
        cl::Event sent;
        queue_.enqueueWriteBuffer(buffer, CL_FALSE, offset, count, lane.memory, nullptr, &sent);
        sent.wait();
    });
}

std::shared_ptr<const Bytes> Transfers::read(const cl::Buffer& buffer, std::size_t size) {
    if (size < kLeastStaged) {
        auto bytes = std::make_shared<Bytes>(size);
        queue_.enqueueReadBuffer(buffer, CL_TRUE, 0, size, bytes->data());
        return bytes;
    }
    if (lastRead_.use_count() != 1 || lastRead_->size() != size) {
        lastRead_.reset();
        lastRead_ = std::make_shared<Bytes>(size);
    }
    inChunks(size, [&](const Lane& lane, std::size_t offset, std::size_t count) {
        cl::Event arrived;
        queue_.enqueueReadBuffer(buffer, CL_FALSE, offset, count, lane.memory, nullptr, &arrived);
        arrived.wait();
        std::memcpy(lastRead_->data() + offset, lane.memory, count);
    });
    return lastRead_;
}

void Transfers::inChunks(std::size_t size,
                         const std::function<void(const Lane&, std::size_t, std::size_t)>& move) {
    const std::size_t lanes =
        std::min({size / kChunk + 1, kMostLanes, std::size_t{std::thread::hardware_concurrency()}});
    while (lanes_.size() < lanes) {
        Lane lane{cl::Buffer(context_, CL_MEM_ALLOC_HOST_PTR, kChunk)};
        lane.memory = queue_.enqueueMapBuffer(lane.pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, kChunk);
        lanes_.push_back(lane);
    }
    std::atomic<std::size_t> next = 0;
    parallelFor(static_cast<std::int64_t>(lanes), [&](std::int64_t lane) {
        for (std::size_t offset = next.fetch_add(kChunk); offset < size; offset = next.fetch_add(kChunk)) {
            move(lanes_[lane], offset, std::min(kChunk, size - offset));
        }
    });
}

}  // namespace tl::opencl
