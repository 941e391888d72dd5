#pragma once

#include <OpenImageIO/typedesc.h>

#include "core/io/common/stored_type.h"

namespace tl {

struct OiioType {
    StoredType ours;
    OIIO::TypeDesc::BASETYPE theirs;
};

inline constexpr auto kOiioTypes = std::to_array<OiioType>({
    {StoredType::U8, OIIO::TypeDesc::UINT8},
    {StoredType::S8, OIIO::TypeDesc::INT8},
    {StoredType::U16, OIIO::TypeDesc::UINT16},
    {StoredType::S16, OIIO::TypeDesc::INT16},
    {StoredType::U32, OIIO::TypeDesc::UINT32},
    {StoredType::S32, OIIO::TypeDesc::INT32},
    {StoredType::U64, OIIO::TypeDesc::UINT64},
    {StoredType::S64, OIIO::TypeDesc::INT64},
    {StoredType::F16, OIIO::TypeDesc::HALF},
    {StoredType::F32, OIIO::TypeDesc::FLOAT},
    {StoredType::F64, OIIO::TypeDesc::DOUBLE},
});

}  // namespace tl
