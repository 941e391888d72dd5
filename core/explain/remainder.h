#pragma once

#include <string>

#include "core/compare/difference.h"

namespace tl {

/// What is left of a difference.
struct Remainder {
    /// Where it is and what it is like, as in "only in the last 2 columns".
    std::string text;
    /// The worst channel's difference at each pixel, as gray in which the largest is white.
    Tensor picture;

    /// The two have the same size.
    static Remainder between(const Tensor& result, const Operand& expected);
};

}  // namespace tl
