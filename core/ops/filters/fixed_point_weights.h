// A filter's weights as whole numbers, for filter_tensor.cl.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/ops/filters/linear_filter.h"

namespace tl {

struct FixedPointWeights {
    /// A number in base 256, least digit first.
    using Digits = std::array<std::int8_t, 4>;

    /// Row by row.
    std::vector<Digits> weights;
    /// What 1 stands for: a power of two, so that whole weights and their halves stay exact.
    double unit = 1;

    /// None where a weight is so small beside the largest that the sums would be less accurate than floats'.
    static std::optional<FixedPointWeights> of(const FilterKernel& kernel);
};

}  // namespace tl
