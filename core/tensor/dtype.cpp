#include "core/tensor/dtype.h"

#include <limits>

#include <fmt/core.h>

#include "core/base/errors.h"

namespace tl {
namespace {

struct Traits {
    std::string_view name;
    int size;
    Interval limits;
};

template <class T>
constexpr Traits describe(std::string_view name) {
    return {name, sizeof(T), {std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()}};
}

constexpr std::array kTraits{describe<std::uint8_t>("u8"),      describe<std::int8_t>("s8"),
                             describe<std::uint16_t>("u16"),    describe<std::int16_t>("s16"),
                             describe<std::uint32_t>("u32"),    describe<std::int32_t>("s32"),
                             Traits{"f16", 2, {-65504, 65504}}, describe<float>("f32")};

const Traits& traitsOf(DType type) {
    return kTraits[static_cast<std::size_t>(type)];
}

}  // namespace

std::string_view nameOf(DType type) {
    return traitsOf(type).name;
}

DType parseDType(std::string_view name) {
    for (const DType type : kAllDTypes) {
        if (nameOf(type) == name) {
            return type;
        }
    }
    throw UserError(fmt::format("'{}' is not a type; use u8, s8, u16, s16, u32, s32, f16 or f32", name));
}

int sizeOf(DType type) {
    return traitsOf(type).size;
}

bool isFloat(DType type) {
    return type == DType::F16 || type == DType::F32;
}

bool isSigned(DType type) {
    return limitsOf(type).low < 0;
}

int significantBitsOf(DType type) {
    if (!isFloat(type)) {
        return 0;
    }
    return type == DType::F16 ? 11 : 24;
}

Interval limitsOf(DType type) {
    return traitsOf(type).limits;
}

Interval nominalRange(DType type) {
    return isFloat(type) ? Interval{0, 1} : limitsOf(type);
}

}  // namespace tl
