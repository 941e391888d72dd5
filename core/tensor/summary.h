#pragma once

#include <limits>

#include "core/tensor/tensor.h"

namespace tl {

/// All but the last two figures describe the finite values.
struct Statistics {
    std::int64_t count = 0;
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();
    double mean = 0;
    /// The sum of squared distances from the mean.
    double spread = 0;
    /// Values equal to the smallest or largest of an integer type.
    std::int64_t atLimits = 0;
    std::int64_t nans = 0;
    std::int64_t infinities = 0;

    double deviation() const;
    /// The largest absolute value, or 0 where there is none.
    double magnitude() const;
    void merge(const Statistics& other);
};

struct Summary {
    std::vector<Statistics> channels;

    Statistics total() const;
};

/// Counts of the finite values in equal bins over `range`. Values beyond it count in the end bins.
struct Histogram {
    static constexpr int kBins = 256;

    Interval range;
    std::vector<std::array<std::int64_t, kBins>> channels;
};

/// A value's bin is (value / 2 - halfLow) * scale, truncated. Halving keeps the widest f32 range finite.
struct Binning {
    explicit Binning(const Interval& range);

    float halfLow;
    float scale;
};

/// The little that must be known of a float tensor to tell whether a step overflowed.
struct Extent {
    /// The largest absolute value that is finite.
    double magnitude = 0;
    std::int64_t nonFinite = 0;
};

/// Much quicker than `summarize`.
Extent extentOf(const Tensor& tensor);
Summary summarize(const Tensor& tensor, const Region& region);
Histogram histogram(const Tensor& tensor, const Region& region, const Interval& range);

}  // namespace tl
