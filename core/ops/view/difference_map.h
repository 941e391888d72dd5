#pragma once

#include "core/ops/view/view.h"

namespace tl {

/// Red, green and blue of a pixel whose worst difference is `share` of the full scale. Any difference at all
/// is at least a third as bright as the full scale: blue above zero, orange below.
std::array<std::uint8_t, 3> differenceColor(double share);

/// Draws what `signedDifference` gives, as `render` draws a view. A pixel shows the worst element that it
/// covers, in any of its cell's channels, so that a single one never vanishes.
Tensor renderDifference(const Tensor& difference, const View& view, double fullScale);

/// The largest finite magnitude in what `signedDifference` gives, or 1 where there is none.
double largestDifference(const Tensor& difference);

}  // namespace tl
