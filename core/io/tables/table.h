#pragma once

#include <string_view>

#include "core/tensor/number_array.h"

namespace tl {

/// Reads rows of numbers as people and spreadsheets write them. The result has rank 2.
/// Throws UserError that names the line where the text is wrong or ambiguous.
NumberArray parseTable(std::string_view text);

}  // namespace tl
