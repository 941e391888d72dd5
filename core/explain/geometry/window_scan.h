#pragma once

#include "core/explain/geometry/cells.h"
#include "core/explain/geometry/registration.h"

namespace tl {

inline constexpr int kScanGrid = 8;

/// Slides windows of every size over the source, and gives the best place for each size and orientation.
/// `signatures` are of the dump's shapes on that grid, one for each of `Orientation::all`, and `aspect` is
/// the dump's width over its height.
std::vector<Registration> scanWindows(const SummedArea& source, int height, int width,
                                      std::span<const Signature> signatures, double aspect,
                                      const std::stop_token& stop);

}  // namespace tl
