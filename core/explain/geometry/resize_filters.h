#pragma once

#include <string_view>
#include <vector>

#include "core/ops/geometry/resampling.h"

namespace tl {

/// One way to resize, as far as its taps go.
struct ResizeFilter {
    /// The values of `resize` for each library that has these taps. They differ in how they round.
    std::vector<std::string_view> settings;
    Resampling taps;
};

/// The commonest first.
const std::vector<ResizeFilter>& resizeFilters();

}  // namespace tl
