#pragma once

#include <array>
#include <functional>
#include <span>

#include "core/base/bytes.h"
#include "core/devices/opencl/driver/api.h"

namespace tl::opencl {

/// Moves bytes to and from a device that has memory of its own. A GPU reads pinned memory several times
/// faster than other memory, so large transfers go through pinned chunks, on several threads. Calls return
/// when the transfer is done, and throw cl::Error.
class Transfers {
public:
    Transfers(cl::Context context, const cl::Device& device)
        : context_(std::move(context)), queue_(context_, device) {}
    Transfers(const Transfers&) = delete;
    Transfers& operator=(const Transfers&) = delete;
    ~Transfers();

    void write(const cl::Buffer& buffer, std::span<const std::byte> bytes);
    std::shared_ptr<const Bytes> read(const cl::Buffer& buffer, std::size_t size);

private:
    struct Lane {
        cl::Buffer pinned;
        void* memory = nullptr;
    };

    /// While one of a lane's two pinned chunks is on the bus, its thread fills or empties the other.
    using Halves = std::array<std::byte*, 2>;

    void onLanes(std::size_t size, const std::function<void(Halves)>& move);

    cl::Context context_;
    cl::CommandQueue queue_;
    std::vector<Lane> lanes_;
    /// Reused once nobody else holds it: new pages take longer to touch than the bus takes to fill them.
    std::shared_ptr<Bytes> lastRead_;
};

}  // namespace tl::opencl
