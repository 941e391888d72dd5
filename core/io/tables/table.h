#pragma once

#include <string_view>

#include "core/tensor/number_array.h"

namespace tl {

struct Table {
    NumberArray numbers;
    /// What was left out, or kept though it may be no data.
    std::vector<std::string> notes;
};

/// Reads rows of numbers as people and spreadsheets write them. The result has rank 2.
/// Throws UserError that names the line where the text is wrong or ambiguous.
Table parseTable(std::string_view text);

}  // namespace tl
