#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tl {

/// A line's cells, of which the last is not empty.
struct Row {
    std::int64_t line;
    std::vector<std::string_view> cells;
};

struct TableBody {
    std::vector<Row> rows;
    std::vector<std::string> notes;
};

/// Leaves out the titles and headers above the numbers, and the margin, index and labels beside them.
/// Throws UserError where no row is left, or where a row could be either a header or data.
TableBody withoutLabels(std::vector<Row> rows);

}  // namespace tl
