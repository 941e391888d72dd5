#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tl {

/// A 128-bit hash of a sequence of byte strings, for cache keys.
class Digest {
public:
    Digest then(std::span<const std::byte> bytes) const;
    Digest then(std::string_view text) const { return then(std::as_bytes(std::span(text))); }
    Digest then(const Digest& other) const { return then(std::as_bytes(std::span(&other, 1))); }

    std::string hex() const;
    auto operator<=>(const Digest&) const = default;

private:
    std::uint64_t high_ = 0;
    std::uint64_t low_ = 0;
};

}  // namespace tl
