#pragma once

#include <bit>
#include <cstdint>

namespace tl {

inline float halfToFloat(std::uint16_t bits) {
    const std::uint32_t sign = (bits & 0x8000U) << 16U;
    const std::uint32_t magnitude = bits & 0x7FFFU;
    if (magnitude < 0x0400U) {
        const float subnormal = static_cast<float>(magnitude) * 0x1p-24F;
        return sign != 0 ? -subnormal : subnormal;
    }
    const std::uint32_t exponentShift = magnitude >= 0x7C00U ? 255 - 31 : 127 - 15;
    return std::bit_cast<float>(sign | ((magnitude << 13U) + (exponentShift << 23U)));
}

/// Rounds once, to nearest even. Going through float would round twice.
std::uint16_t toHalf(double value);

inline double roundToHalf(double value) {
    return halfToFloat(toHalf(value));
}

}  // namespace tl
