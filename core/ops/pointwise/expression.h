// A parsed formula, and its values on the host.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "core/ops/pointwise/formula_functions.h"

namespace tl {

inline constexpr std::array<std::string_view, 4> kFormulaInputs{"a", "b", "c", "d"};

enum class Variable { X, Y, Channel, Image, Width, Height, K1, K2, K3, K4 };
inline constexpr std::array<std::string_view, 10> kVariableNames{"x",      "y",  "channel", "image", "width",
                                                                 "height", "k1", "k2",      "k3",    "k4"};

/// One value in an expression.
struct Term {
    enum class Kind { Number, Input, Variable, Call };

    Kind kind = Kind::Number;
    float number = 0;
    std::size_t input = 0;
    /// The input's channel, where the formula names one.
    std::optional<int> channel;
    Variable variable = Variable::X;
    const FormulaFunction* function = nullptr;
    /// Earlier terms.
    std::array<std::size_t, 3> arguments{};
    /// Where an input stands in the text, counted from 1.
    int column = 0;
};

struct Expression {
    /// Gives the value of a term that is an input or a variable.
    using Leaves = std::function<float(const Term&)>;

    /// In the order in which they are computed. The last is the result.
    std::vector<Term> terms;

    /// Each term is rounded to f32, as in the kernel.
    float evaluate(const Leaves& leaves) const;
    /// How far another result can be from that one, if its functions are as good as OpenCL demands and each
    /// of its roundings goes either way. It is infinite where such a result may not even be a number.
    double uncertainty(const Leaves& leaves) const;
    /// Whether every device gives the same bits.
    bool isExact() const;
};

}  // namespace tl
