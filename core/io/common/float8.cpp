#include "core/io/common/float8.h"

#include <cmath>

#include "core/tensor/half.h"

namespace tl {
namespace {

constexpr unsigned kSignBit = 0x80;

double finiteValue(unsigned code, int fractionBits, int bias) {
    const int exponent = static_cast<int>((code & ~kSignBit) >> fractionBits);
    const unsigned fraction = code & ((1U << fractionBits) - 1);
    const double magnitude =
        exponent == 0 ? std::ldexp(fraction, 1 - bias - fractionBits)
                      : std::ldexp(fraction + (1U << fractionBits), exponent - bias - fractionBits);
    return (code & kSignBit) != 0 ? -magnitude : magnitude;
}

}  // namespace

double decodeFloat8(StoredType type, std::uint8_t code) {
    switch (type) {
    // Only E5M2 has infinities. It is the high byte of an f16.
    case StoredType::F8E5M2: return halfToFloat(code << 8U);
    case StoredType::F8E4M3: return (code | kSignBit) == 0xFF ? NAN : finiteValue(code, 3, 7);
    // The FNUZ types have their one NaN in place of a negative zero.
    case StoredType::F8E4M3Fnuz: return code == kSignBit ? NAN : finiteValue(code, 3, 8);
    case StoredType::F8E5M2Fnuz: return code == kSignBit ? NAN : finiteValue(code, 2, 16);
    // E8M0 is an exponent alone.
    default: return code == 0xFF ? NAN : std::ldexp(1.0, code - 127);
    }
}

}  // namespace tl
