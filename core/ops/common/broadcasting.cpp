#include "core/ops/common/broadcasting.h"

#include <algorithm>

namespace tl {

Shape withRank(Shape shape, std::size_t rank) {
    shape.insert(shape.begin(), rank - std::min(rank, shape.size()), 1);
    return shape;
}

std::optional<Shape> broadcastShapes(const Shape& first, const Shape& second) {
    Shape both = withRank(first, second.size());
    const Shape other = withRank(second, first.size());
    for (std::size_t i = 0; i < both.size(); ++i) {
        if (both[i] != other[i] && both[i] != 1 && other[i] != 1) {
            return std::nullopt;
        }
        both[i] = both[i] == 1 ? other[i] : both[i];
    }
    return both;
}

std::int64_t broadcastIndex(std::int64_t index, const Shape& own, const Shape& all) {
    std::int64_t source = 0;
    std::int64_t stride = 1;
    for (std::size_t back = 1; back <= std::min(own.size(), all.size()); ++back) {
        source += index % all[all.size() - back] % own[own.size() - back] * stride;
        index /= all[all.size() - back];
        stride *= own[own.size() - back];
    }
    return source;
}

}  // namespace tl
