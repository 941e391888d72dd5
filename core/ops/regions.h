#pragma once

#include <algorithm>

#include "core/tensor/tensor_desc.h"

namespace tl {

/// The most that pads, or the taps of a window, may span.
inline constexpr std::int64_t kMaxReach = 1 << 24;

/// first..end, without `end`.
struct Span {
    std::int64_t first = 0;
    std::int64_t end = 0;
};

inline Span imagesOf(const Region& region) {
    return {region.origin.n, region.origin.n + region.size.n};
}

/// Whole rows of some images. `rows` is cut to the tensor, and keeps one row, since a buffer cannot be empty.
inline Region bandOf(const TensorDesc& desc, const Span& images, const Span& rows) {
    const std::int64_t first = std::clamp<std::int64_t>(rows.first, 0, desc.size.h - 1);
    const std::int64_t end = std::clamp(rows.end, first + 1, desc.size.h);
    return {{images.first, 0, first, 0}, {images.end - images.first, desc.size.c, end - first, desc.size.w}};
}

/// Whether h is directly before w, so that the tensor is planes of rows in which pixels are evenly spaced.
inline bool hasPlanesOfRows(const TensorDesc& desc) {
    constexpr std::int64_t kLongestRow = 1 << 30;
    return desc.layout.order().find("hw") != std::string::npos && desc.strides().h <= kLongestRow;
}

/// Whether a row is one channel, or pixels of up to four.
inline bool hasRowsOfSmallPixels(const TensorDesc& desc) {
    const std::string letters = desc.layout.order();
    return letters.ends_with("hw") || (letters.ends_with("hwc") && desc.size.c <= 4);
}

}  // namespace tl
