#pragma once

#include <string>

#include "core/ops/pointwise/expression.h"

namespace tl {

inline constexpr std::size_t kLongestFormula = 4096;
/// Of brackets, calls, signs, powers and conditionals inside one another.
inline constexpr int kDeepestFormula = 64;
inline constexpr std::size_t kMostFormulaChannels = 16;

/// One expression, or several between semicolons. Throws UserError that names the column.
std::vector<Expression> parseFormula(std::string_view text);

/// The message for a fault at a column of a formula, counted from 1.
std::string faultAtColumn(int column, std::string_view fault);

}  // namespace tl
