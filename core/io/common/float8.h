#pragma once

#include "core/io/common/stored_type.h"

namespace tl {

/// The value of one code of an 8-bit float type.
double decodeFloat8(StoredType type, std::uint8_t code);

}  // namespace tl
