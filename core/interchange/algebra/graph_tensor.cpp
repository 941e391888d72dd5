#include "core/interchange/algebra/graph_tensor.h"

#include <algorithm>
#include <numeric>

namespace tl::interchange {

AxisOrder plainOrder(std::size_t rank) {
    AxisOrder order(rank);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

std::size_t placeIn(const AxisOrder& order, std::size_t axis) {
    return std::ranges::find(order, axis) - order.begin();
}

std::int64_t productOf(const Shape& shape, std::size_t first, std::size_t end) {
    const std::span part = std::span(shape).subspan(first, end - first);
    return std::reduce(part.begin(), part.end(), std::int64_t{1}, std::multiplies());
}

bool isFloatType(StoredType type) {
    return traitsOf(type).significantBits > 0;
}

GraphTensor GraphTensor::of(const Constant& values) {
    return {values.type(), values.shape(), std::nullopt, plainOrder(values.shape().size()), values};
}

GraphTensor GraphTensor::scalar(double value, StoredType type) {
    return of(Constant::of(type, {}, std::array{value}));
}

GraphTensor GraphTensor::list(const Shape& values) {
    return of(Constant::of(StoredType::S64, {std::ssize(values)},
                           std::vector<double>(values.begin(), values.end())));
}

GraphTensor GraphTensor::movedTo(int otherNode, Shape otherShape) const {
    return {type, std::move(otherShape), otherNode, order, std::nullopt, letters};
}

}  // namespace tl::interchange
