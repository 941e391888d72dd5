#include "core/io/onnx/constant.h"

#include <bit>

#include <fmt/core.h>

namespace tl {
namespace {

double storedValueAt(const StoredArray& array, std::int64_t index) {
    const std::byte* data = array.bytes.data();
    switch (array.type) {
    case StoredType::Bool: return loadAs<std::uint8_t>(data, index) != 0 ? 1 : 0;
    case StoredType::U64: return static_cast<double>(loadAs<std::uint64_t>(data, index));
    case StoredType::S64: return static_cast<double>(loadAs<std::int64_t>(data, index));
    case StoredType::BF16:
        return std::bit_cast<float>(std::uint32_t{loadAs<std::uint16_t>(data, index)} << 16U);
    case StoredType::F64: return loadAs<double>(data, index);
    default: throw UserError(fmt::format("it is of the type {}", traitsOf(array.type).name));
    }
}

}  // namespace

Constant::Constant(StoredType type, Shape shape, std::shared_ptr<const Bytes> bytes)
    : type_(type),
      shape_(std::move(shape)),
      bytes_(std::move(bytes)),
      digest_(Digest().then(traitsOf(type).name).then(bytes_->span())) {}

Constant Constant::of(StoredArray array) {
    if (isHeldAsStored(array.type)) {
        return {array.type, array.shape, std::make_shared<const Bytes>(std::move(array.bytes))};
    }
    std::vector<double> values(productOf(array.shape));
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        values[i] = storedValueAt(array, i);
    }
    return of(array.type, array.shape, values);
}

Constant Constant::of(StoredType type, const Shape& shape, std::span<const double> values) {
    Bytes bytes(checkedByteCount(shape, elementSizeOf(type)));
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        store(type, bytes.data(), i, values[i]);
    }
    return {type, shape, std::make_shared<const Bytes>(std::move(bytes))};
}

void Constant::store(StoredType type, std::byte* data, std::int64_t index, double value) {
    if (isHeldAsStored(type)) {
        storeElement(static_cast<DType>(type), data, index, value);
    } else {
        std::memcpy(data + index * std::int64_t{sizeof value}, &value, sizeof value);
    }
}

std::vector<double> Constant::values() const {
    std::vector<double> all(count());
    for (std::int64_t i = 0; i < std::ssize(all); ++i) {
        all[i] = at(i);
    }
    return all;
}

Constant Constant::reshaped(Shape shape) const {
    Constant same = *this;
    same.shape_ = std::move(shape);
    return same;
}

}  // namespace tl
