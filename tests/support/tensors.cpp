#include "tests/support/tensors.h"

#include <algorithm>

#include "core/tensor/element.h"

namespace tl::test {

TensorDesc descOf(DType type, std::string_view layout, const Shape& shape) {
    return TensorDesc::fromShape(type, Layout::parse(layout), shape);
}

Tensor tensorOf(DType type, std::string_view layout, const Shape& shape, const std::vector<double>& values) {
    return Tensor::fromValues(descOf(type, layout, shape), values);
}

Tensor randomValues(const TensorDesc& desc, std::mt19937& random) {
    if (!isFloat(desc.dtype)) {
        return randomBits(desc, random);
    }
    std::uniform_real_distribution<double> uniform(-2, 2);
    Bytes bytes(desc.byteCount());
    for (std::int64_t i = 0; i < desc.elementCount(); ++i) {
        storeElement(desc.dtype, bytes.data(), i, uniform(random));
    }
    return {desc, std::move(bytes)};
}

Tensor randomBits(const TensorDesc& desc, std::mt19937& random) {
    Bytes bytes(desc.byteCount());
    std::ranges::generate(bytes.span(), [&] { return static_cast<std::byte>(random()); });
    return {desc, std::move(bytes)};
}

}  // namespace tl::test
