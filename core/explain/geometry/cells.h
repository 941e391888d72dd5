// A picture as a small square grid of means, which is what registration compares.
#pragma once

#include "core/explain/common/picture.h"

namespace tl {

/// Gives the mean of any rectangle of a plane in constant time.
class SummedArea {
public:
    /// A large plane is reduced first. Unknown values count as a known neighbour's.
    explicit SummedArea(const Plane& plane);

    /// How many of the plane's pixels make one of the table's, along each axis.
    int reduction() const { return reduction_; }
    /// Cells past the edge repeat it.
    Plane cellsOf(const Window& window, int grid) const;
    /// The sums above row `y` of the table, up to each of its columns.
    std::span<const double> sumsAbove(int y) const {
        return std::span(sums_).subspan(static_cast<std::size_t>(y) * (width_ + 1), width_ + 1);
    }

private:
    int reduction_;
    int height_;
    int width_;
    std::vector<double> sums_;
};

/// What of the cells is compared. Each leaves out more of what any two pictures share.
enum class Feature { Shapes, Gradients, Detail };

std::vector<float> featuresOf(const Plane& cells, Feature feature);

/// The features of a dump's channels. Whatever is a linear mix of them counts as alike.
class Signature {
public:
    Signature(const Picture& cells, Feature feature);

    /// The share of the features of `cells` that these account for, from 0 to 1.
    double likenessTo(const Plane& cells) const;
    /// At right angles to each other, and 1 long.
    const std::vector<std::vector<float>>& basis() const { return basis_; }

private:
    Feature feature_;
    std::vector<std::vector<float>> basis_;
};

}  // namespace tl
