#pragma once

#include "core/base/digest.h"
#include "core/io/common/stored_array.h"
#include "core/tensor/element.h"

namespace tl {

/// Values that a model holds, or that follow from its shapes. Unlike a tensor, it may be empty or 64 bits
/// wide. Immutable; copies share the values.
class Constant {
public:
    static Constant of(StoredArray array);
    /// Rounds the values to the type.
    static Constant of(StoredType type, const Shape& shape, std::span<const double> values);
    /// `bytes` has elements of `elementSizeOf(type)`.
    Constant(StoredType type, Shape shape, std::shared_ptr<const Bytes> bytes);

    /// A tensor's types are held as they are, and all others as doubles.
    static bool isHeldAsStored(StoredType type) { return type <= StoredType::F32; }
    static int elementSizeOf(StoredType type) { return isHeldAsStored(type) ? traitsOf(type).size : 8; }
    static void store(StoredType type, std::byte* data, std::int64_t index, double value);

    StoredType type() const { return type_; }
    const Shape& shape() const { return shape_; }
    std::int64_t count() const { return productOf(shape_); }
    const std::shared_ptr<const Bytes>& bytes() const { return bytes_; }
    /// Of the type and the values.
    const Digest& digest() const { return digest_; }

    double at(std::int64_t index) const {
        return isHeldAsStored(type_) ? loadElement(static_cast<DType>(type_), bytes_->data(), index)
                                     : loadAs<double>(bytes_->data(), index);
    }
    std::vector<double> values() const;
    /// `shape` must have as many elements.
    Constant reshaped(Shape shape) const;

private:
    StoredType type_;
    Shape shape_;
    std::shared_ptr<const Bytes> bytes_;
    Digest digest_;
};

}  // namespace tl
