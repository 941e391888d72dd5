#pragma once

#include <bit>
#include <cstdint>

namespace tl {

/// As in divisor.cl.
struct Divisor {
    std::uint32_t value;
    std::uint32_t multiplier;
    std::uint32_t shift;

    /// Granlund and Montgomery's method, less the multiplier's leading bit.
    static Divisor of(std::int64_t number) {
        const auto value = static_cast<std::uint32_t>(number);
        const auto shift = static_cast<std::uint32_t>(std::bit_width(value - 1));
        const std::uint64_t excess = (std::uint64_t{1} << shift) - value;
        return {value, static_cast<std::uint32_t>((excess << 32U) / value + 1), shift};
    }
};

}  // namespace tl
