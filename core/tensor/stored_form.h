#pragma once

#include <string_view>

#include "core/base/bytes.h"

namespace tl {

/// How a file stores values that load as another type. A comparison goes by this, not by the tensor's type.
struct StoredForm {
    /// Such as "f64" or "bf16".
    std::string_view typeName;
    /// The bits of a float's significand; 0 for integers.
    int significantBits = 0;
    bool isSigned = true;
    /// The values of a 64-bit type, in the tensor's order. Only a load for a comparison keeps them.
    std::shared_ptr<const Bytes> wideValues;
};

}  // namespace tl
