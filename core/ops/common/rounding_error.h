#pragma once

#include <algorithm>
#include <cmath>

#include "core/tensor/dtype.h"

// How far f32 arithmetic can be from the true result.
namespace tl {

/// Half a unit in the last place, as a share of the value.
inline constexpr double kRoundoff = 0x1p-24;
inline constexpr double kSmallestFloat = 0x1p-149;

/// As a share of the terms' magnitudes, for `additions` in any order. Their errors add up like a random walk,
/// and conversions and scaling add a few more.
inline double sumRoundoff(double additions) {
    return (std::sqrt(additions) + 8) * kRoundoff;
}

/// The finite terms of one sum. Any other makes the result infinite or NaN on every device alike.
class Terms {
public:
    void add(double term) {
        if (std::isfinite(term)) {
            sum_ += term;
            magnitude_ += std::abs(term);
        }
    }

    double sum() const { return sum_; }
    /// The sum of their absolute values.
    double magnitude() const { return magnitude_; }

    /// Where the terms are alike, as in a flat part of a picture, their errors are too, and add up in
    /// proportion to their number. `alikeAdditions` limits how many are taken to be so.
    double error(double additions, double alikeAdditions = HUGE_VAL) const {
        if (magnitude_ == 0) {
            return 0;
        }
        const double agreement = sum_ / magnitude_ * sum_;
        return sumRoundoff(additions) * magnitude_ +
               std::min(additions, alikeAdditions) / 2 * kRoundoff * agreement + additions * kSmallestFloat;
    }

private:
    double sum_ = 0;
    double magnitude_ = 0;
};

/// The positive weights of a sum added up, and the negative ones.
struct Gain {
    double positive = 0;
    double negative = 0;

    void add(double weight) { (weight < 0 ? negative : positive) += weight; }
    double total() const { return positive - negative; }
    /// Holds the weighted sum of any values within `input`.
    Interval of(const Interval& input) const {
        return {positive * input.low + negative * input.high, positive * input.high + negative * input.low};
    }
};

/// The power of two that keeps a sum with this gain from overflowing before its terms have cancelled.
inline double headroomFor(double gain) {
    constexpr double kRoundingMargin = 1.001;
    return std::exp2(std::max(0.0, std::ceil(std::log2(gain * kRoundingMargin))));
}

}  // namespace tl
