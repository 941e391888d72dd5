#pragma once

#include <functional>
#include <optional>
#include <string_view>

namespace tl {

/// A number, or arithmetic such as "1/255" with + - * / ^ and brackets, in doubles. Nothing for other text.
std::optional<double> evaluateArithmetic(std::string_view text);

enum class Division {
    Exact,
    /// As in C, whole numbers give a whole quotient, except inside ceil, floor and round.
    Whole,
};

/// The value of a name. Throws UserError for an unknown one.
using NamedNumbers = std::function<double(std::string_view name)>;

/// The same with names, % and //, and the functions min, max, ceil, floor, round, abs, sqrt and log2. Throws
/// UserError.
double evaluateArithmetic(std::string_view text, const NamedNumbers& names, Division division);

}  // namespace tl
