#pragma once

#include <vector>

#include "core/tensor/number_array.h"

namespace tl {

/// A cubic through points that never overshoots them (Fritsch and Butland). It is flat beyond the two ends.
class Pchip {
public:
    /// At least two pairs x, y that rise in x.
    explicit Pchip(const NumberArray& points);

    double operator()(double x) const;

private:
    std::vector<double> x_;
    std::vector<double> y_;
    std::vector<double> slopes_;
};

}  // namespace tl
