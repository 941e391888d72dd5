#pragma once

#include <functional>

#include "core/explain/geometry/geometry.h"
#include "core/tensor/tensor.h"

namespace tl {

/// A geometry in every detail, with what it makes of the source.
struct SettledGeometry {
    Geometry geometry;
    Tensor result;
    /// The share of the result's variance that no tone curve takes to the dump.
    double unexplained = HUGE_VAL;
};

using GeometryRunner = std::function<std::optional<Tensor>(const Geometry&)>;

/// Runs the geometries, each library's rounding, floats and the borders, and keeps what the dump follows
/// best. `triesEveryFilter` is for a chain with a blur or the like, which misleads the measurement of the
/// filter.
std::optional<SettledGeometry> settleGeometry(const std::vector<Geometry>& geometries,
                                              const GeometryRunner& run, const Picture& dump,
                                              bool triesEveryFilter);

}  // namespace tl
