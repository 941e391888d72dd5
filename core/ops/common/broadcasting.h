// NumPy's broadcasting, which goes by position: shapes line up at their ends.
#pragma once

#include <optional>

#include "core/tensor/tensor_desc.h"

namespace tl {

/// With axes of length 1 in front.
Shape withRank(Shape shape, std::size_t rank);

/// Nothing where two lengths differ and neither is 1.
std::optional<Shape> broadcastShapes(const Shape& first, const Shape& second);

/// The element of a dense array of shape `own` that serves element `index` of one of shape `all`.
std::int64_t broadcastIndex(std::int64_t index, const Shape& own, const Shape& all);

}  // namespace tl
