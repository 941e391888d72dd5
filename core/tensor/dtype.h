#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tl {

enum class DType : std::uint8_t { U8, S8, U16, S16, U32, S32, F16, F32 };

inline constexpr std::array kAllDTypes{DType::U8,  DType::S8,  DType::U16, DType::S16,
                                       DType::U32, DType::S32, DType::F16, DType::F32};

std::string_view nameOf(DType type);
/// Throws UserError for anything but "u8" to "f32".
DType parseDType(std::string_view name);

/// Bytes per element.
int sizeOf(DType type);
bool isFloat(DType type);
bool isSigned(DType type);
/// Of a float's significand; 0 for integers.
int significantBitsOf(DType type);

struct Interval {
    double low = 0;
    double high = 1;

    double width() const { return high - low; }
    /// The largest absolute value.
    double magnitude() const { return -low > high ? -low : high; }
    bool operator==(const Interval&) const = default;
};

/// The smallest and largest finite values.
Interval limitsOf(DType type);
/// From black to white: an integer type's limits, or 0..1 for floats.
Interval nominalRange(DType type);

}  // namespace tl
