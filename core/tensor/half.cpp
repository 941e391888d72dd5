#include "core/tensor/half.h"

#include <cmath>

namespace tl {

std::uint16_t toHalf(double value) {
    const std::uint64_t sign = std::signbit(value) ? 0x8000 : 0;
    const double magnitude = std::abs(value);
    if (std::isnan(value)) {
        return sign | 0x7E00U;
    }
    if (magnitude >= 65520) {
        return sign | 0x7C00U;
    }
    if (magnitude < 0x1p-14) {
        return sign | static_cast<std::uint64_t>(std::rint(magnitude * 0x1p24));
    }
    // A carry out of the ten kept bits runs into the exponent, which is the right answer.
    constexpr std::uint64_t kDropped = 52 - 10;
    const auto bits = std::bit_cast<std::uint64_t>(magnitude);
    const std::uint64_t isOdd = (bits >> kDropped) & 1U;
    const std::uint64_t rounded = (bits + (1ULL << (kDropped - 1)) - 1 + isOdd) >> kDropped;
    return sign | (rounded - ((1023ULL - 15) << 10U));
}

}  // namespace tl
