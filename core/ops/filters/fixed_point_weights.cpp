#include "core/ops/filters/fixed_point_weights.h"

#include <algorithm>
#include <cmath>

#include "core/ops/common/rounding_error.h"

namespace tl {
namespace {

FixedPointWeights::Digits digitsOf(double whole) {
    FixedPointWeights::Digits digits{};
    for (std::int8_t& digit : digits) {
        const double above = std::floor(whole / 256 + 0.5);
        digit = static_cast<std::int8_t>(whole - 256 * above);
        whole = above;
    }
    return digits;
}

}  // namespace

std::optional<FixedPointWeights> FixedPointWeights::of(const FilterKernel& kernel) {
    constexpr double kLargestWhole = 0x7F7F7F00;
    const double largest =
        std::abs(std::ranges::max(kernel.weights, {}, [](double weight) { return std::abs(weight); }));
    if (!std::isnormal(largest)) {
        return std::nullopt;
    }
    // Whole numbers add up exactly. Turning their sums into a scaled float rounds up to six times, and the
    // weights may have the rest of a float sum's error.
    const double allowed = sumRoundoff(static_cast<double>(kernel.weights.size())) - 6 * kRoundoff;
    FixedPointWeights fixed{.unit = std::exp2(std::ceil(std::log2(largest / kLargestWhole)))};
    for (const double weight : kernel.weights) {
        const double exact = weight / fixed.unit;
        if (std::abs(std::round(exact) - exact) > allowed * std::abs(exact)) {
            return std::nullopt;
        }
        fixed.weights.push_back(digitsOf(std::round(exact)));
    }
    return fixed;
}

}  // namespace tl
