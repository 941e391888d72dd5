#pragma once

#include <optional>

#include "core/tensor/tensor_desc.h"

namespace tl {

/// From rank 3 on, one short channel axis settles the layout, and so does a square picture, unless the two
/// point different ways. Nothing where the shape does not settle it.
std::optional<Layout> guessLayout(const Shape& shape);

/// With the given layout, else the guessed one, else marked as ambiguous. A layout of four letters folds
/// further leading axes into its first, and one of two takes a scalar or a vector as one row. Throws
/// UserError.
TensorDesc describeArray(DType type, const Shape& shape, const std::optional<Layout>& layout);

}  // namespace tl
