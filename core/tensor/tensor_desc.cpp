#include "core/tensor/tensor_desc.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "core/base/errors.h"

namespace tl {
namespace {

constexpr double kGiB = 1024.0 * 1024 * 1024;

double maxTensorBytes() {
    const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
    return std::min(16 * kGiB, memory);
}

constexpr std::array<std::string_view, 4> kAlphaNames{"unstated", "absent", "straight", "premultiplied"};

}  // namespace

std::string_view nameOf(Alpha alpha) {
    return kAlphaNames[static_cast<std::size_t>(alpha)];
}

Alpha parseAlpha(std::string_view name) {
    const auto* found = std::ranges::find(kAlphaNames, name);
    if (found == kAlphaNames.end()) {
        throw UserError(fmt::format("'{}' is no kind of alpha; use {}", name, fmt::join(kAlphaNames, ", ")));
    }
    return static_cast<Alpha>(found - kAlphaNames.begin());
}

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

std::int64_t productOf(const Shape& shape) {
    return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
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
    const std::string letters = layout.name();
    for (std::size_t i = 0; i < shape.size(); ++i) {
        desc.size[axisOf(letters[i])] *= shape[i];
        if (letters[i] == 'n' && layout.batchRank() > 1) {
            desc.batchShape.push_back(shape[i]);
        }
    }
    return desc;
}

Shape TensorDesc::shape() const {
    Shape lengths;
    for (const Axis axis : layout.axes()) {
        if (axis == Axis::N && layout.batchRank() > 1) {
            lengths.insert(lengths.end(), batchShape.begin(), batchShape.end());
        } else if (layout.has(axis)) {
            lengths.push_back(size[axis]);
        }
    }
    return lengths;
}

Dims TensorDesc::strides() const {
    Dims result;
    std::int64_t stride = 1;
    for (std::size_t i = layout.axes().size(); i-- > 0;) {
        result[layout.axes()[i]] = stride;
        stride *= size[layout.axes()[i]];
    }
    return result;
}

Dims TensorDesc::positionOf(std::int64_t index) const {
    Dims position;
    for (std::size_t i = layout.axes().size(); i-- > 0;) {
        const Axis axis = layout.axes()[i];
        position[axis] = index % size[axis];
        index /= size[axis];
    }
    return position;
}

Shape TensorDesc::indicesOf(const Dims& position) const {
    const std::string letters = layout.name();
    Shape indices = shape();
    Dims rest = position;
    for (std::size_t i = indices.size(); i-- > 0;) {
        std::int64_t& along = rest[axisOf(letters[i])];
        along /= std::exchange(indices[i], along % indices[i]);
    }
    return indices;
}

Dims TensorDesc::positionOf(const Shape& indices) const {
    const std::string letters = layout.name();
    const Shape lengths = shape();
    Dims position;
    for (std::size_t i = 0; i < indices.size(); ++i) {
        std::int64_t& along = position[axisOf(letters[i])];
        along = along * lengths[i] + indices[i];
    }
    return position;
}

TensorDesc TensorDesc::withLayout(const Layout& other) const {
    TensorDesc desc = *this;
    desc.layout = other;
    if (other.batchRank() < 2) {
        desc.batchShape.clear();
    } else if (batchShape.size() != other.batchRank() || productOf(batchShape) != size.n) {
        desc.batchShape.assign(other.batchRank(), 1);
        desc.batchShape.back() = size.n;
    }
    return desc;
}

TensorDesc TensorDesc::withShape(const Shape& lengths) const {
    const TensorDesc resized = fromShape(dtype, layout, lengths);
    TensorDesc desc = *this;
    desc.size = resized.size;
    desc.batchShape = resized.batchShape;
    return desc;
}

TensorDesc TensorDesc::asImages() const {
    return withLayout(Layout::parse(layout.order()));
}

TensorDesc TensorDesc::withType(DType type) const {
    TensorDesc desc = *this;
    desc.dtype = type;
    return desc;
}

TensorDesc TensorDesc::withoutProfile() const {
    TensorDesc desc = *this;
    desc.profile = {};
    return desc;
}

std::array<TensorDesc, 2> TensorDesc::readings() const {
    const std::string batch(layout.rank() - 3, 'n');
    return {fromShape(dtype, Layout::parse(batch + "hwc"), shape()),
            fromShape(dtype, Layout::parse(batch + "chw"), shape())};
}

void TensorDesc::requireKnownLayout(std::string_view dependent) const {
    if (!isLayoutAmbiguous) {
        return;
    }
    const auto describe = [](const TensorDesc& reading) {
        return fmt::format("{} ({} channel{} of {}×{})", reading.layout.name(), reading.size.c,
                           reading.size.c == 1 ? "" : "s", reading.size.h, reading.size.w);
    };
    const auto [last, first] = readings();
    throw UserError(
        fmt::format("{} depends on the layout, and the shape {} may be {} or {}; say which with --layout",
                    dependent, formatShape(shape()), describe(last), describe(first)));
}

TensorDesc TensorDesc::cropped(const Region& region) const {
    TensorDesc desc = *this;
    desc.size = region.size;
    if (region.origin.c + region.size.c != size.c) {
        desc.alpha = Alpha::Unstated;
    }
    return batchShape.empty() ? desc : desc.withLayout(layout);
}

std::string TensorDesc::text() const {
    const std::string order = isLayoutAmbiguous
                                  ? readings()[0].layout.name() + " or " + readings()[1].layout.name()
                                  : layout.name();
    return fmt::format("{} {}{}{}", formatShape(shape()), nameOf(dtype), order.empty() ? "" : " ", order);
}

}  // namespace tl
