#pragma once

#include <array>
#include <optional>

#include "core/tensor/tensor_desc.h"

namespace tl {

/// Pixel centres are at whole numbers, as in OpenCV.
struct Point {
    double x = 0;
    double y = 0;
};

/// Top left, top right, bottom right, bottom left.
using Corners = std::array<Point, 4>;

/// The centres of a picture's corner pixels.
Corners cornersOf(const Dims& size);

/// A 3×3 matrix that takes points to points.
struct Homography {
    std::array<std::array<double, 3>, 3> rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

    /// Turns anticlockwise and scales about `from`, which it takes to `to`.
    static Homography turning(double degrees, double scale, const Point& from, const Point& to);
    /// Nothing where three corners of either lie on a line.
    static std::optional<Homography> between(const Corners& from, const Corners& to);

    /// Nothing for a singular matrix.
    std::optional<Homography> inverse() const;
    bool isAffine() const { return rows[2][0] == 0 && rows[2][1] == 0 && rows[2][2] == 1; }
    double divisorAt(const Point& point) const {
        return rows[2][0] * point.x + rows[2][1] * point.y + rows[2][2];
    }
    Point operator()(const Point& point) const;
};

}  // namespace tl
