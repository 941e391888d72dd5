#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/tensor/dtype.h"

namespace tl {

/// A way in which a value does not get through a step whole. The first three are as in tally.cl.
enum class RangeFault {
    /// It was past the limits of an integer type.
    Saturated,
    /// An integer type has no NaN.
    NanAsZero,
    /// It was finite, and became infinite or NaN.
    Overflowed,
    /// It was outside a curve's domain.
    Clamped,
    /// It is far above the range that the step's constants are meant for.
    Unscaled,
    /// A formula made an infinity or NaN of finite values.
    NotFinite,
};

inline constexpr std::array kAllRangeFaults{RangeFault::Saturated,  RangeFault::NanAsZero,
                                            RangeFault::Overflowed, RangeFault::Clamped,
                                            RangeFault::Unscaled,   RangeFault::NotFinite};

/// Input values from this one up are `Unscaled`, for a step that expects 0 to 1.
inline constexpr double kFarAboveOne = 16;

/// How many values of one step had each fault.
struct FaultCounts {
    std::array<std::int64_t, kAllRangeFaults.size()> counts{};

    std::int64_t& operator[](RangeFault fault) { return counts[static_cast<std::size_t>(fault)]; }
    FaultCounts& operator+=(const FaultCounts& other);
    /// A sentence for each fault that occurred, in a step whose output is of type `output`.
    std::vector<std::string> sentences(DType output) const;

    bool operator==(const FaultCounts&) const = default;
};

/// Whether `value`, once rounded, is within the finite limits of `type`. NaN is not.
bool fitsType(double value, DType type);

}  // namespace tl
