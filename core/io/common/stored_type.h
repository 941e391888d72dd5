#pragma once

#include <array>

#include "core/tensor/dtype.h"

namespace tl {

/// The element types that files hold: those of a tensor, in the same order, then those that load as another.
enum class StoredType : std::uint8_t {
    U8,
    S8,
    U16,
    S16,
    U32,
    S32,
    F16,
    F32,
    Bool,
    U64,
    S64,
    BF16,
    F64,
    F8E4M3,
    F8E4M3Fnuz,
    F8E5M2,
    F8E5M2Fnuz,
    F8E8M0
};

struct StoredTraits {
    StoredType type;
    std::string_view name;
    int size;
    /// The bits of a float's significand; 0 for integers.
    int significantBits;
    /// Empty where the type has no code of its own in NumPy or ml_dtypes.
    std::string_view npyCode;
    std::string_view safetensorsCode;
};

inline constexpr auto kStoredTypes = std::to_array<StoredTraits>({
    {StoredType::U8, "u8", 1, 0, "u1", "U8"},
    {StoredType::S8, "s8", 1, 0, "i1", "I8"},
    {StoredType::U16, "u16", 2, 0, "u2", "U16"},
    {StoredType::S16, "s16", 2, 0, "i2", "I16"},
    {StoredType::U32, "u32", 4, 0, "u4", "U32"},
    {StoredType::S32, "s32", 4, 0, "i4", "I32"},
    {StoredType::F16, "f16", 2, 11, "f2", "F16"},
    {StoredType::F32, "f32", 4, 24, "f4", "F32"},
    {StoredType::Bool, "bool", 1, 0, "b1", "BOOL"},
    {StoredType::U64, "u64", 8, 0, "u8", "U64"},
    {StoredType::S64, "s64", 8, 0, "i8", "I64"},
    {StoredType::BF16, "bf16", 2, 8, "V2", "BF16"},
    {StoredType::F64, "f64", 8, 53, "f8", "F64"},
    {StoredType::F8E4M3, "f8_e4m3", 1, 4, "", "F8_E4M3"},
    {StoredType::F8E4M3Fnuz, "f8_e4m3fnuz", 1, 4, "", "F8_E4M3FNUZ"},
    {StoredType::F8E5M2, "f8_e5m2", 1, 3, "f1", "F8_E5M2"},
    {StoredType::F8E5M2Fnuz, "f8_e5m2fnuz", 1, 3, "", "F8_E5M2FNUZ"},
    {StoredType::F8E8M0, "f8_e8m0", 1, 1, "", "F8_E8M0"},
});

constexpr const StoredTraits& traitsOf(StoredType type) {
    return kStoredTypes[static_cast<std::size_t>(type)];
}

constexpr StoredType storedTypeOf(DType type) {
    return static_cast<StoredType>(type);
}

/// Looks a type up by one of its codes. Null where there is none.
constexpr const StoredTraits* findStoredType(std::string_view StoredTraits::* column, std::string_view code) {
    for (const StoredTraits& traits : kStoredTypes) {
        if (!code.empty() && traits.*column == code) {
            return &traits;
        }
    }
    return nullptr;
}

static_assert(storedTypeOf(DType::F32) == StoredType::F32 && kAllDTypes.back() == DType::F32);

}  // namespace tl
