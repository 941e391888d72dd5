#include "core/ops/neural/convolution.h"

namespace tl {
namespace {

using Stencil = std::array<double, 9>;

// Each is scaled so that its response stays within the input's range.
constexpr Stencil kSmooth{1 / 16.0, 2 / 16.0, 1 / 16.0, 2 / 16.0, 4 / 16.0,
                          2 / 16.0, 1 / 16.0, 2 / 16.0, 1 / 16.0};
constexpr Stencil kAcross{-0.25, 0, 0.25, -0.5, 0, 0.5, -0.25, 0, 0.25};
constexpr Stencil kDown{-0.25, -0.5, -0.25, 0, 0, 0, 0.25, 0.5, 0.25};
constexpr Stencil kFalling{-0.5, -0.25, 0, -0.25, 0, 0.25, 0, 0.25, 0.5};
constexpr Stencil kRising{0, 0.25, 0.5, -0.25, 0, 0.25, -0.5, -0.25, 0};
constexpr Stencil kSpot{0, -0.25, 0, -0.25, 1, -0.25, 0, -0.25, 0};
constexpr Stencil kVerticalLine{-0.125, 0.25, -0.125, -0.25, 0.5, -0.25, -0.125, 0.25, -0.125};
constexpr Stencil kHorizontalLine{-0.125, -0.25, -0.125, 0.25, 0.5, 0.25, -0.125, -0.25, -0.125};

/// A stencil, and how much of each channel goes through it.
struct BankFilter {
    Stencil stencil;
    std::vector<double> mix;
};

}  // namespace

NumberArray filterBank(std::int64_t groups, std::int64_t inputs, bool lastIsAlpha) {
    const std::int64_t colors = lastIsAlpha && groups == 1 ? inputs - 1 : inputs;
    const std::vector<double> gray(colors, 1 / static_cast<double>(colors));
    std::vector<BankFilter> filters{{kSmooth, gray},  {kAcross, gray}, {kDown, gray},
                                    {kFalling, gray}, {kRising, gray}, {kSpot, gray}};
    if (colors == 3) {
        filters.insert(filters.end(), {{kSmooth, {1, -1, 0}}, {kSmooth, {-0.5, -0.5, 1}}});
    } else {
        filters.insert(filters.end(), {{kVerticalLine, gray}, {kHorizontalLine, gray}});
    }

    NumberArray bank{{groups * std::ssize(filters), inputs, 3, 3}};
    for (std::int64_t output = 0; output < bank.shape[0]; ++output) {
        const BankFilter& filter = filters[output % filters.size()];
        for (std::int64_t input = 0; input < inputs; ++input) {
            for (const double weight : filter.stencil) {
                bank.values.push_back(input < colors ? weight * filter.mix[input] : 0);
            }
        }
    }
    return bank;
}

}  // namespace tl
