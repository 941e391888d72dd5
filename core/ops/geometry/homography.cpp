#include "core/ops/geometry/homography.h"

#include <cmath>
#include <numbers>

#include <opencv2/core.hpp>

namespace tl {
namespace {

cv::Matx33d matrixOf(const Homography& map) {
    cv::Matx33d matrix;
    for (int i = 0; i < 9; ++i) {
        matrix(i / 3, i % 3) = map.rows[i / 3][i % 3];
    }
    return matrix;
}

/// Scaled so that its last element is 1, where that is not 0. Nothing where it is singular.
std::optional<Homography> homographyOf(const cv::Matx33d& matrix) {
    Homography map;
    const double unit = matrix(2, 2) != 0 ? matrix(2, 2) : 1;
    for (int i = 0; i < 9; ++i) {
        map.rows[i / 3][i % 3] = matrix(i / 3, i % 3) / unit;
    }
    constexpr double kLargest = 1e20;
    return cv::determinant(matrix) != 0 && cv::checkRange(matrixOf(map), true, nullptr, -kLargest, kLargest)
               ? std::optional(map)
               : std::nullopt;
}

/// Takes the three axes and their sum to the four corners.
cv::Matx33d basisOf(const Corners& corners) {
    const auto& [a, b, c, d] = corners;
    const cv::Matx33d three(a.x, b.x, c.x, a.y, b.y, c.y, 1, 1, 1);
    return three * cv::Matx33d::diag(three.inv() * cv::Vec3d(d.x, d.y, 1));
}

}  // namespace

Corners cornersOf(const Dims& size) {
    const auto right = static_cast<double>(size.w - 1);
    const auto bottom = static_cast<double>(size.h - 1);
    return {{{0, 0}, {right, 0}, {right, bottom}, {0, bottom}}};
}

Homography Homography::turning(double degrees, double scale, const Point& from, const Point& to) {
    // A quarter turn must be exact, which the cosine of a rounded angle is not.
    const auto exact = [=](double value) {
        return scale * (std::fmod(degrees, 90) == 0 ? std::round(value) : value);
    };
    const double cosine = exact(std::cos(degrees * std::numbers::pi / 180));
    const double sine = exact(std::sin(degrees * std::numbers::pi / 180));
    return {{{{cosine, sine, to.x - cosine * from.x - sine * from.y},
              {-sine, cosine, to.y + sine * from.x - cosine * from.y},
              {0, 0, 1}}}};
}

std::optional<Homography> Homography::between(const Corners& from, const Corners& to) {
    return homographyOf(basisOf(to) * basisOf(from).inv());
}

std::optional<Homography> Homography::inverse() const {
    return homographyOf(matrixOf(*this).inv());
}

Point Homography::operator()(const Point& point) const {
    const auto along = [&](const std::array<double, 3>& row) {
        return (row[0] * point.x + row[1] * point.y + row[2]) / divisorAt(point);
    };
    return {along(rows[0]), along(rows[1])};
}

}  // namespace tl
