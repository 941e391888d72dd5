#include "core/devices/opencl/driver/transfers.h"

#include <atomic>
#include <cstring>
#include <thread>

#include "core/base/parallel.h"

namespace tl::opencl {
namespace {

// Each chunk costs the driver a call.
constexpr std::size_t kChunk = std::size_t{4} << 20U;
constexpr std::size_t kMostLanes = 16;
constexpr std::size_t kLeastStaged = std::size_t{8} << 20U;

struct Chunk {
    std::size_t offset;
    std::size_t size;
};

/// Hands out the chunks of a transfer to any thread. They are smaller towards both ends, where either the bus
/// or the threads have nothing to do.
class Chunks {
public:
    explicit Chunks(std::size_t size) {
        for (std::size_t offset = 0; offset < size; offset += all_.back().size) {
            const std::size_t tapered = std::min(offset, size - offset) / 8 / 4096 * 4096;
            all_.push_back({offset, std::min(std::clamp(tapered, kChunk / 4, kChunk), size - offset)});
        }
    }

    /// Null once all are taken.
    const Chunk* take() {
        const std::size_t index = next_++;
        return index < all_.size() ? &all_[index] : nullptr;
    }

private:
    std::vector<Chunk> all_;
    std::atomic<std::size_t> next_ = 0;
};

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
    Chunks chunks(bytes.size());
    onLanes(bytes.size(), [&](Halves halves) {
        std::array<cl::Event, 2> sent;
        for (std::size_t turn = 0; const Chunk* chunk = chunks.take(); turn = 1 - turn) {
            if (sent.at(turn)() != nullptr) {
                sent.at(turn).wait();
            }
            std::memcpy(halves.at(turn), bytes.data() + chunk->offset, chunk->size);
            queue_.enqueueWriteBuffer(buffer, CL_FALSE, chunk->offset, chunk->size, halves.at(turn), nullptr,
                                      &sent.at(turn));
            queue_.flush();
        }
    });
    queue_.finish();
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
    Chunks chunks(size);
    onLanes(size, [&](Halves halves) {
        std::array<cl::Event, 2> arrived;
        const auto request = [&](std::size_t turn) {
            const Chunk* chunk = chunks.take();
            if (chunk) {
                queue_.enqueueReadBuffer(buffer, CL_FALSE, chunk->offset, chunk->size, halves.at(turn),
                                         nullptr, &arrived.at(turn));
                queue_.flush();
            }
            return chunk;
        };
        const Chunk* chunk = request(0);
        for (std::size_t turn = 0; chunk != nullptr; turn = 1 - turn) {
            arrived.at(turn).wait();
            const Chunk* next = request(1 - turn);
            std::memcpy(lastRead_->data() + chunk->offset, halves.at(turn), chunk->size);
            chunk = next;
        }
    });
    return lastRead_;
}

void Transfers::onLanes(std::size_t size, const std::function<void(Halves)>& move) {
    const std::size_t lanes =
        std::min({size / kChunk + 1, kMostLanes, std::size_t{std::thread::hardware_concurrency()}});
    while (lanes_.size() < lanes) {
        Lane lane{cl::Buffer(context_, CL_MEM_ALLOC_HOST_PTR, 2 * kChunk)};
        lane.memory =
            queue_.enqueueMapBuffer(lane.pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 2 * kChunk);
        lanes_.push_back(lane);
    }
    parallelFor(static_cast<std::int64_t>(lanes), [&](std::int64_t lane) {
        auto* memory = static_cast<std::byte*>(lanes_[lane].memory);
        move({memory, memory + kChunk});
    });
}

}  // namespace tl::opencl
