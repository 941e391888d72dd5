#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

namespace tl::opencl {

/// One end of a socket between the program and its kernel host. Both are one build, so values go as their
/// bytes.
class Channel {
public:
    /// The other end is gone.
    struct Closed : std::exception {};
    struct TimedOut : std::exception {};

    explicit Channel(int socket) : socket_(socket) {}
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel();

    void sendBytes(std::span<const std::byte> bytes) const;
    void receiveBytes(std::span<std::byte> bytes) const;
    /// Waits until there is something to receive. Throws Cancelled too.
    void await(std::chrono::duration<double> patience, const std::stop_token& stop) const;

    template <class T>
    void send(const T& value) const {
        sendBytes(std::as_bytes(std::span(&value, 1)));
    }

    template <class T>
    T receive() const {
        T value{};
        receiveBytes(std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }

    /// A string or a vector.
    template <class List>
    void sendList(const List& list) const {
        send(list.size());
        sendBytes(std::as_bytes(std::span(list)));
    }

    template <class List>
    List receiveList() const {
        List list;
        list.resize(receive<std::size_t>());
        receiveBytes(std::as_writable_bytes(std::span(list)));
        return list;
    }

private:
    int socket_;
};

}  // namespace tl::opencl
