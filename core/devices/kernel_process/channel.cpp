#include "core/devices/kernel_process/channel.h"

#include <cerrno>

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/devices/common/stop.h"

namespace tl::opencl {
namespace {

template <class Bytes, class Move>
void moveAll(Bytes bytes, Move move) {
    while (!bytes.empty()) {
        const ssize_t count = move(bytes.data(), bytes.size());
        if (count == 0 || (count < 0 && errno != EINTR)) {
            throw Channel::Closed();
        }
        bytes = bytes.subspan(std::max<ssize_t>(count, 0));
    }
}

}  // namespace

Channel::~Channel() {
    close(socket_);
}

void Channel::sendBytes(std::span<const std::byte> bytes) const {
    moveAll(bytes,
            [this](const void* from, std::size_t size) { return ::send(socket_, from, size, MSG_NOSIGNAL); });
}

void Channel::receiveBytes(std::span<std::byte> bytes) const {
    moveAll(bytes, [this](void* to, std::size_t size) { return recv(socket_, to, size, 0); });
}

void Channel::await(std::chrono::duration<double> patience, const std::stop_token& stop) const {
    constexpr int kSliceMs = 50;
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (pollfd wanted{socket_, POLLIN}; poll(&wanted, 1, kSliceMs) <= 0;) {
        throwIfStopped(stop);
        if (std::chrono::steady_clock::now() > deadline) {
            throw TimedOut();
        }
    }
}

}  // namespace tl::opencl
