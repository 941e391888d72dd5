#pragma once

#include <random>

#include "core/tensor/tensor.h"

namespace tl::test {

TensorDesc descOf(DType type, std::string_view layout, const Shape& shape);
Tensor tensorOf(DType type, std::string_view layout, const Shape& shape, const std::vector<double>& values);

/// Integers over the type's whole range, or floats in -2..2.
Tensor randomValues(const TensorDesc& desc, std::mt19937& random);
/// Any bit pattern: for floats, NaN, infinities and subnormals too.
Tensor randomBits(const TensorDesc& desc, std::mt19937& random);

}  // namespace tl::test
