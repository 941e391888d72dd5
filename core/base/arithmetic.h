#pragma once

#include <optional>
#include <string_view>

namespace tl {

/// A number, or arithmetic such as "1/255" with + - * / ^ and brackets, in doubles. Nothing for other text.
std::optional<double> evaluateArithmetic(std::string_view text);

}  // namespace tl
