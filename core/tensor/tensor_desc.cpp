#include "core/tensor/tensor_desc.h"

#include <algorithm>

#include <fmt/format.h>
#include <unistd.h>

#include "core/tensor/errors.h"

namespace tl {
namespace {

constexpr std::size_t kMaxRank = 8;
constexpr double kGiB = 1024.0 * 1024 * 1024;

double maxTensorBytes() {
    const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
    return std::min(16 * kGiB, memory);
}

}  // namespace

std::string formatShape(const Shape& shape) {
    return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "×"));
}

std::int64_t checkedByteCount(const Shape& shape, int elementSize) {
    if (shape.size() > kMaxRank) {
        throw UserError(fmt::format("the shape has {} axes; the limit is {}", shape.size(), kMaxRank));
    }
    // A double cannot overflow here, and is exact up to the limit.
    double bytes = elementSize;
    for (const std::int64_t length : shape) {
        if (length < 0) {
            throw UserError(fmt::format("the shape {} has a negative length", formatShape(shape)));
        }
        bytes *= static_cast<double>(length);
    }
    if (bytes > maxTensorBytes()) {
        throw UserError(fmt::format("a tensor of {} needs {:.4g} GiB; the limit is {:.3g} GiB",
                                    formatShape(shape), bytes / kGiB, maxTensorBytes() / kGiB));
    }
    return static_cast<std::int64_t>(bytes);
}

TensorDesc TensorDesc::fromShape(DType dtype, Layout layout, const Shape& shape) {
    if (shape.size() != layout.rank()) {
        throw UserError(fmt::format("the layout {} names {} axes, but the shape {} has {}", layout.name(),
                                    layout.rank(), formatShape(shape), shape.size()));
    }
    if (checkedByteCount(shape, sizeOf(dtype)) == 0) {
        throw UserError(fmt::format("the shape {} is empty: it holds no values", formatShape(shape)));
    }
    TensorDesc desc{dtype, layout};
    for (std::size_t i = 0; i < shape.size(); ++i) {
        desc.size[layout.axes()[i]] = shape[i];
    }
    return desc;
}

Shape TensorDesc::shape() const {
    Shape lengths;
    for (const Axis axis : layout.axes()) {
        lengths.push_back(size[axis]);
    }
    return lengths;
}

Dims TensorDesc::strides() const {
    Dims result;
    std::int64_t stride = 1;
    for (std::size_t i = layout.rank(); i-- > 0;) {
        result[layout.axes()[i]] = stride;
        stride *= size[layout.axes()[i]];
    }
    return result;
}

Dims TensorDesc::positionOf(std::int64_t index) const {
    Dims position;
    for (std::size_t i = layout.rank(); i-- > 0;) {
        const Axis axis = layout.axes()[i];
        position[axis] = index % size[axis];
        index /= size[axis];
    }
    return position;
}

TensorDesc TensorDesc::withType(DType type) const {
    return {type, layout, size, hasAlpha};
}

TensorDesc TensorDesc::cropped(const Region& region) const {
    return {dtype, layout, region.size, hasAlpha && region.origin.c + region.size.c == size.c};
}

std::string TensorDesc::text() const {
    return fmt::format("{} {} {}", formatShape(shape()), nameOf(dtype), layout.name());
}

}  // namespace tl
