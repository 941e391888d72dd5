#pragma once

#include <cstddef>
#include <cstring>
#include <string>

#include "core/tensor/dtype.h"
#include "core/tensor/half.h"

// A double holds every value of every element type exactly, so code that is not in a hurry works in doubles.
namespace tl {

template <class T>
T loadAs(const std::byte* data, std::int64_t index) {
    T value;
    std::memcpy(&value, data + index * static_cast<std::int64_t>(sizeof(T)), sizeof(T));
    return value;
}

inline double loadElement(DType type, const std::byte* data, std::int64_t index) {
    switch (type) {
    case DType::U8: return loadAs<std::uint8_t>(data, index);
    case DType::S8: return loadAs<std::int8_t>(data, index);
    case DType::U16: return loadAs<std::uint16_t>(data, index);
    case DType::S16: return loadAs<std::int16_t>(data, index);
    case DType::U32: return loadAs<std::uint32_t>(data, index);
    case DType::S32: return loadAs<std::int32_t>(data, index);
    case DType::F16: return halfToFloat(loadAs<std::uint16_t>(data, index));
    case DType::F32: return loadAs<float>(data, index);
    }
    return 0;
}

/// The bits of the nearest value of `type`, ties to even. Integers saturate, and take NaN as 0.
std::uint32_t encodeElement(DType type, double value);
void storeElement(DType type, std::byte* data, std::int64_t index, double value);
/// What storing and loading `value` would give.
double roundTo(DType type, double value);

/// The shortest text that reads back as the same element, in any locale.
std::string formatElement(DType type, double value);

}  // namespace tl
