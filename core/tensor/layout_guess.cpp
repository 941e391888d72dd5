#include "core/tensor/layout_guess.h"

namespace tl {
namespace {

Shape fittedTo(const Layout& layout, Shape shape) {
    while (layout.rank() == 2 && shape.size() < 2) {
        shape.insert(shape.begin(), 1);
    }
    while (layout.rank() == kAllAxes.size() && shape.size() > kAllAxes.size()) {
        shape[1] *= shape[0];
        shape.erase(shape.begin());
    }
    return shape;
}

Layout batchOf(const char* image, const Shape& shape) {
    return Layout::parse(std::string(shape.size() - 3, 'n') + image);
}

}  // namespace

std::optional<Layout> guessLayout(const Shape& shape) {
    if (shape.size() <= 2) {
        return Layout::parse(std::array{"", "w", "hw"}.at(shape.size()));
    }
    constexpr std::int64_t kMostColors = 4;
    const std::int64_t first = shape[shape.size() - 3];
    const std::int64_t middle = shape[shape.size() - 2];
    const std::int64_t last = shape.back();
    // Each sign counts 1 for channels last and -1 for channels first. A sign that fits both counts 0.
    const int byLength = (last <= kMostColors ? 1 : 0) - (first <= kMostColors ? 1 : 0);
    const int bySquare = (first == middle ? 1 : 0) - (middle == last ? 1 : 0);
    const bool isOneValue = first * middle * last == 1;
    if (byLength + bySquare == 0 && !isOneValue) {
        return std::nullopt;
    }
    return batchOf(byLength + bySquare >= 0 ? "hwc" : "chw", shape);
}

TensorDesc describeArray(DType type, const Shape& shape, const std::optional<Layout>& layout) {
    checkedByteCount(shape, sizeOf(type));
    if (const std::optional<Layout> known = layout ? layout : guessLayout(shape)) {
        return TensorDesc::fromShape(type, *known, fittedTo(*known, shape));
    }
    TensorDesc desc = TensorDesc::fromShape(type, batchOf("chw", shape), shape);
    desc.isLayoutAmbiguous = true;
    return desc;
}

}  // namespace tl
