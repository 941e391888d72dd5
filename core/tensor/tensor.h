#pragma once

#include "core/base/bytes.h"
#include "core/tensor/tensor_desc.h"

namespace tl {

/// An immutable tensor in host memory: dense and little-endian. Copies share the values.
class Tensor {
public:
    Tensor(const TensorDesc& desc, Bytes bytes);
    /// Nothing may change the bytes while a tensor has them.
    Tensor(const TensorDesc& desc, std::shared_ptr<const Bytes> bytes);
    /// Rounds `values`, given in memory order, to the element type.
    static Tensor fromValues(const TensorDesc& desc, std::span<const double> values);

    const TensorDesc& desc() const { return desc_; }
    std::span<const std::byte> bytes() const { return bytes_->span(); }
    const std::shared_ptr<const Bytes>& storage() const { return bytes_; }
    double at(std::int64_t index) const;
    double at(const Dims& position) const;
    /// In memory order.
    std::vector<double> values() const;

    /// The same bytes under another description of the same byte count.
    Tensor reinterpreted(const TensorDesc& desc) const;
    /// The same elements in another order. `layout` must have every axis that is longer than 1.
    Tensor withLayout(Layout layout) const;
    Tensor cropped(const Region& region) const;

private:
    TensorDesc desc_;
    std::shared_ptr<const Bytes> bytes_;
};

/// Each value rounded to that type.
Tensor convertedTo(const Tensor& tensor, DType type);

/// Copies `region` of `source` to `origin` in the memory that `targetDesc` describes. Layouts may differ.
void copyRegion(const Tensor& source, const Region& region, const TensorDesc& targetDesc, std::byte* target,
                const Dims& origin);

}  // namespace tl
