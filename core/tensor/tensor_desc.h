#pragma once

#include <vector>

#include "core/tensor/color_profile.h"
#include "core/tensor/dtype.h"
#include "core/tensor/layout.h"

namespace tl {

/// Axis lengths in memory order, as a file states them.
using Shape = std::vector<std::int64_t>;

/// "2160×3840×3".
std::string formatShape(const Shape& shape);

/// The bytes that `shape` needs. Throws UserError past the limits on rank and size; never overflows.
std::int64_t checkedByteCount(const Shape& shape, int elementSize);

/// The number of elements.
std::int64_t productOf(const Shape& shape);

/// One number per axis, whatever the layout: a position, a size or strides.
struct Dims {
    std::int64_t n = 0;
    std::int64_t c = 0;
    std::int64_t h = 0;
    std::int64_t w = 0;

    std::int64_t& operator[](Axis axis) { return this->*member(axis); }
    std::int64_t operator[](Axis axis) const { return this->*member(axis); }
    std::int64_t product() const { return n * c * h * w; }
    std::int64_t dot(const Dims& other) const {
        return n * other.n + c * other.c + h * other.h + w * other.w;
    }

    Dims operator+(const Dims& other) const { return {n + other.n, c + other.c, h + other.h, w + other.w}; }
    Dims operator-(const Dims& other) const { return {n - other.n, c - other.c, h - other.h, w - other.w}; }
    bool operator==(const Dims&) const = default;

private:
    static std::int64_t Dims::* member(Axis axis) {
        constexpr std::array kMembers{&Dims::n, &Dims::c, &Dims::h, &Dims::w};
        return kMembers[static_cast<std::size_t>(axis)];
    }
};

/// A box of elements.
struct Region {
    Dims origin;
    Dims size;

    bool contains(const Dims& position) const {
        const Dims at = position - origin;
        return at.n >= 0 && at.n < size.n && at.c >= 0 && at.c < size.c && at.h >= 0 && at.h < size.h &&
               at.w >= 0 && at.w < size.w;
    }
    bool operator==(const Region&) const = default;
};

/// What a tensor's last channel is.
enum class Alpha : std::uint8_t {
    /// Nothing says, as in an npy file. Steps treat it like any other channel.
    Unstated,
    /// The file says that it is no opacity, as in a TIFF of red, green, blue and infrared.
    Absent,
    /// Opacity, and the colours do not depend on it.
    Straight,
    /// Opacity, by which the colours are already multiplied.
    Premultiplied,
};

/// "unstated", "absent", "straight" or "premultiplied".
std::string_view nameOf(Alpha alpha);
/// Throws UserError for any other name.
Alpha parseAlpha(std::string_view name);

/// All there is to know about a tensor but its values. An axis that the layout lacks has size 1.
struct TensorDesc {
    DType dtype = DType::U8;
    Layout layout;
    Dims size{1, 1, 1, 1};
    Alpha alpha = Alpha::Unstated;
    /// What the colour channels mean.
    ColorProfile profile;
    /// Nothing says whether the channels come before or after the picture's axes, so `layout` is only one
    /// of two readings. Whatever depends on the layout must refuse such a tensor.
    bool isLayoutAmbiguous = false;
    /// Where the layout has several n axes, their lengths, whose product is `size.n`. Otherwise it is empty.
    Shape batchShape;

    /// Throws UserError where the ranks differ, an axis is empty or a limit is passed.
    static TensorDesc fromShape(DType dtype, Layout layout, const Shape& shape);

    Shape shape() const;
    /// In elements. A missing n or c has stride 0.
    Dims strides() const;
    Dims positionOf(std::int64_t index) const;
    /// A position as one index for each axis of the shape, and back.
    Shape indicesOf(const Dims& position) const;
    Dims positionOf(const Shape& indices) const;
    std::int64_t elementCount() const { return size.product(); }
    std::int64_t byteCount() const { return elementCount() * sizeOf(dtype); }
    bool hasAlpha() const { return alpha == Alpha::Straight || alpha == Alpha::Premultiplied; }
    std::int64_t colorChannels() const { return size.c - (hasAlpha() ? 1 : 0); }
    Region whole() const { return {{}, size}; }
    bool hasChannelsInnermost() const { return layout.axes().back() == Axis::C; }

    TensorDesc withType(DType type) const;
    /// The same sizes in another order. `other` must have every axis that is longer than 1.
    TensorDesc withLayout(const Layout& other) const;
    /// The same tensor with other lengths on the same axes. Throws UserError like `fromShape`.
    TensorDesc withShape(const Shape& lengths) const;
    /// As image operations see it: with h and w, and with one n axis at most.
    TensorDesc asImages() const;
    /// For the result of a step whose channels are no longer the input's colours.
    TensorDesc withoutProfile() const;
    /// The same bytes with the channels last, and with the channels before the picture. For rank 3 and up.
    std::array<TensorDesc, 2> readings() const;
    /// Throws UserError that names both readings where the layout is ambiguous. `dependent` is what needs it.
    void requireKnownLayout(std::string_view dependent) const;
    /// Describes a region cut out of this tensor.
    TensorDesc cropped(const Region& region) const;
    /// "2160×3840×3 u8 hwc".
    std::string text() const;

    bool operator==(const TensorDesc&) const = default;
};

}  // namespace tl
