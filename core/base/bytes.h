#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace tl {

/// Uninitialised memory, aligned so that a CPU device can use it in place.
class Bytes {
public:
    Bytes() = default;
    explicit Bytes(std::size_t size);
    static Bytes copyOf(std::span<const std::byte> source);
    /// The memory itself where it has that alignment, and else a copy. It must outlive the result, and
    /// nothing may write through that.
    static Bytes borrowing(std::span<const std::byte> source, std::size_t alignment);

    std::byte* data() { return data_.get(); }
    const std::byte* data() const { return data_.get(); }
    std::size_t size() const { return size_; }
    std::span<std::byte> span() { return {data(), size_}; }
    std::span<const std::byte> span() const { return {data(), size_}; }

private:
    struct Free {
        Free() : Free(true) {}
        explicit Free(bool owns) : isOwner(owns) {}
        void operator()(std::byte* data) const;

        bool isOwner;
    };

    std::unique_ptr<std::byte, Free> data_;
    std::size_t size_ = 0;
};

}  // namespace tl
