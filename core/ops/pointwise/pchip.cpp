#include "core/ops/pointwise/pchip.h"

#include <algorithm>
#include <cmath>

namespace tl {
namespace {

struct Segment {
    double width;
    double slope;
};

double innerSlope(const Segment& before, const Segment& after) {
    if (before.slope * after.slope <= 0) {
        return 0;
    }
    const double beforeWeight = 2 * after.width + before.width;
    const double afterWeight = after.width + 2 * before.width;
    return (beforeWeight + afterWeight) / (beforeWeight / before.slope + afterWeight / after.slope);
}

/// A parabola's slope through three points, cut back where it would overshoot.
double endSlope(const Segment& end, const Segment& next) {
    const double slope =
        ((2 * end.width + next.width) * end.slope - end.width * next.slope) / (end.width + next.width);
    if (slope * end.slope <= 0) {
        return 0;
    }
    return std::abs(slope) > 3 * std::abs(end.slope) ? 3 * end.slope : slope;
}

}  // namespace

Pchip::Pchip(const NumberArray& points) {
    for (std::size_t i = 0; i < points.values.size(); i += 2) {
        x_.push_back(points.values[i]);
        y_.push_back(points.values[i + 1]);
    }
    std::vector<Segment> segments;
    for (std::size_t i = 1; i < x_.size(); ++i) {
        segments.push_back({x_[i] - x_[i - 1], (y_[i] - y_[i - 1]) / (x_[i] - x_[i - 1])});
    }
    if (segments.size() == 1) {
        slopes_.assign(2, segments[0].slope);
        return;
    }
    slopes_.push_back(endSlope(segments[0], segments[1]));
    for (std::size_t i = 1; i < segments.size(); ++i) {
        slopes_.push_back(innerSlope(segments[i - 1], segments[i]));
    }
    slopes_.push_back(endSlope(segments.back(), segments[segments.size() - 2]));
}

double Pchip::operator()(double x) const {
    if (x <= x_.front() || x >= x_.back()) {
        return x <= x_.front() ? y_.front() : y_.back();
    }
    const auto i = static_cast<std::size_t>(std::ranges::upper_bound(x_, x) - x_.begin()) - 1;
    const double width = x_[i + 1] - x_[i];
    const double t = (x - x_[i]) / width;
    const double bulge = width * t * (1 - t) * ((1 - t) * slopes_[i] - t * slopes_[i + 1]);
    return std::lerp(y_[i], y_[i + 1], t * t * (3 - 2 * t)) + bulge;
}

}  // namespace tl
