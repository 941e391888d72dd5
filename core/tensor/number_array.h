#pragma once

#include "core/tensor/tensor_desc.h"

namespace tl {

/// Numbers of any rank with no layout or element type: a table, a filter kernel or weights.
struct NumberArray {
    Shape shape;
    /// Last axis fastest.
    std::vector<double> values;

    bool operator==(const NumberArray&) const = default;
};

}  // namespace tl
