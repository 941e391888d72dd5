#pragma once

#include "core/explain/geometry/geometry.h"
#include "core/explain/geometry/registration.h"

namespace tl {

struct GeometryQuery {
    const Picture* source = nullptr;
    const Picture* dump = nullptr;
    Registration registration;
    bool orientsLast = false;
    /// Decides where cropping before and after the resize give the same.
    bool prefersCropFirst = false;
    /// The source's value for white.
    double white = 1;
    /// The dump's value at a blank edge, for each channel. Empty where it has none.
    std::vector<float> padding;
};

/// The crops, sizes and filters that fit the dump best, whatever was done to its values. There are several
/// where only rounding can tell them apart, and none where the dump follows the source under none.
std::vector<Geometry> searchGeometry(const GeometryQuery& query, const std::stop_token& stop);

}  // namespace tl
