#pragma once

#include <random>

#include "core/pipeline/pipeline.h"
#include "core/tensor/tensor.h"

namespace tl::test {

/// A step, and the kind of input that it takes.
struct Case {
    Step step;
    DType dtype;
    std::int64_t channels;
    std::int64_t images;
    bool hasAlpha;

    /// Nothing where the layout lacks an axis that the case needs.
    std::optional<TensorDesc> input(const Layout& layout, std::int64_t height, std::int64_t width) const;
};

/// Random cases, made from the operation's table alone, that between them use every input type it takes,
/// every parameter and every choice. Throws where it cannot find a case for a parameter or a choice.
std::vector<Case> coveringCases(const Operation& operation, std::mt19937& random);

/// Those cases, with f32 input in place of integers where the step takes that.
std::vector<Case> floatCases(const Operation& operation, std::mt19937& random);

enum class Extreme {
    /// A few infinities and NaN among ordinary values.
    NonFinite,
    /// A block of the lowest float, which is how missing data is often marked.
    NoData,
    /// Nothing but values near the largest, of either sign.
    Huge,
    /// Subnormal values, and the smallest normal ones.
    Tiny,
};

inline constexpr std::array kAllExtremes{Extreme::NonFinite, Extreme::NoData, Extreme::Huge, Extreme::Tiny};

/// For a float type.
Tensor extremeValues(const TensorDesc& desc, Extreme extreme, std::mt19937& random);

/// All 38 orders of h and w with or without n and c.
std::vector<Layout> allLayouts();

}  // namespace tl::test
