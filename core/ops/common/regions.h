#pragma once

#include <algorithm>

#include "core/ops/tile.h"
#include "core/tensor/tensor_desc.h"

namespace tl {

/// The most that pads, or the taps of a window, may span.
inline constexpr std::int64_t kMaxReach = 1 << 24;

inline Span imagesOf(const Region& region) {
    return {region.origin.n, region.origin.n + region.size.n};
}

inline Span rowsOf(const Region& region) {
    return {region.origin.h, region.origin.h + region.size.h};
}

/// Whole rows of some images. `rows` is cut to the tensor, and keeps one row, since a buffer cannot be empty.
inline Region bandOf(const TensorDesc& desc, const Span& images, const Span& rows) {
    const std::int64_t first = std::clamp<std::int64_t>(rows.first, 0, desc.size.h - 1);
    const std::int64_t end = std::clamp(rows.end, first + 1, desc.size.h);
    return {{images.first, 0, first, 0}, {images.end - images.first, desc.size.c, end - first, desc.size.w}};
}

/// Whole rows of some images: those of `main`, and those of `others` that it lacks. Nothing may lie outside.
inline Tile bandsOf(const TensorDesc& desc, const Span& images, Span main, std::vector<Span> others) {
    std::ranges::sort(others, {}, &Span::first);
    std::vector<Span> merged;
    for (const Span& rows : others) {
        if (!merged.empty() && rows.first <= merged.back().end) {
            merged.back().end = std::max(merged.back().end, rows.end);
        } else {
            merged.push_back(rows);
        }
    }
    std::vector<Span> further;
    for (const Span& rows : merged) {
        if (rows.first <= main.end && rows.end >= main.first) {
            main = {std::min(main.first, rows.first), std::max(main.end, rows.end)};
        } else {
            further.push_back(rows);
        }
    }
    return {desc, bandOf(desc, images, main), further};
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
