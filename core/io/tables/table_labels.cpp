#include "core/io/tables/table_labels.h"

#include <QRegularExpression>
#include <algorithm>
#include <ranges>
#include <span>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/io/tables/written_number.h"

namespace tl {
namespace {

bool matches(const QRegularExpression& pattern, std::string_view cell) {
    return pattern.match(QString::fromUtf8(cell)).hasMatch();
}

/// Mistyped numbers and the marks of missing values are not words, so they are never skipped as labels.
bool isWord(std::string_view cell) {
    static const QRegularExpression kWouldBeNumber(R"(^(#.*|n/?a|null|none|-|\?|\PL*\pN\PL*)$)",
                                                   QRegularExpression::CaseInsensitiveOption);
    return !cell.empty() && !isNumber(cell) && !matches(kWouldBeNumber, cell);
}

bool isLabel(std::string_view cell) {
    static const QRegularExpression kDate(R"(^\d{4}-\d\d-\d\d([ T]\d\d:[\d:.+-]+)?$)");
    return isWord(cell) || matches(kDate, cell);
}

/// A number with one stray letter, as in "1O", "l5" or "x0.5". A name such as "x1" is none.
bool isMistypedNumber(std::string_view cell) {
    static const QRegularExpression kTypo(
        R"(^[-+]?(?=.*\d)([\d.,]+([eE][-+]?\d*)?\pL[\d.,]*([eE][-+]?\d+)?|[OolI][\d.,]+|\pL[-+]?\d*[.,]\d+)$)");
    return isWord(cell) && matches(kTypo, cell);
}

std::size_t marginOf(const Row& row) {
    return std::ranges::find_if_not(row.cells, &std::string_view::empty) - row.cells.begin();
}

/// `model` is a row of data. In a row of its length, only the columns in which it has numbers count.
bool isHeading(const Row& row, const Row& model) {
    const bool isAligned =
        row.cells.size() == model.cells.size() && std::ranges::any_of(model.cells, isNumber);
    std::int64_t words = 0;
    std::int64_t typos = 0;
    std::int64_t numbers = 0;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
        if (!isAligned || isNumber(model.cells[i])) {
            words += isWord(row.cells[i]) ? 1 : 0;
            typos += isAligned && isMistypedNumber(row.cells[i]) ? 1 : 0;
            numbers += isNumber(row.cells[i]) ? 1 : 0;
        }
    }
    return words > numbers && (words > 1 || typos == 0);
}

bool countsFrom(std::int64_t first, std::ranges::input_range auto&& cells) {
    return std::ranges::equal(cells, std::views::iota(first, first + std::ranges::ssize(cells)), {}, {},
                              [](std::int64_t number) { return std::to_string(number); });
}

auto columnOf(std::span<const Row> rows, std::size_t column) {
    return rows | std::views::transform([column](const Row& row) {
               return column < row.cells.size() ? row.cells[column] : std::string_view();
           });
}

/// What stands above and before the data.
struct Frame {
    std::size_t headingRows = 0;
    /// The columns under the header's corner, with any empty margin before them.
    std::size_t indexColumns = 0;
    /// The cells of the header that has the corner.
    std::size_t width = 0;
    bool hasColumnNames = false;
};

/// A row of numbers after an empty cell is either pandas' header of numbered columns, or data that lacks a
/// value.
bool isNumberedHeader(const Row& row, std::span<const Row> below) {
    const std::span names = std::span(row.cells).subspan(marginOf(row));
    const auto index = columnOf(below, marginOf(row) - 1);
    return std::ranges::none_of(names, isNumber) || countsFrom(0, names) || countsFrom(0, index) ||
           (countsFrom(1, names) && countsFrom(1, index)) || std::ranges::all_of(index, isLabel);
}

/// As in "id,0,1,2", where the index has a name and the columns do not. Gives the count of such names, or 0.
std::size_t namedCornerOf(const Row& row, std::span<const Row> below) {
    const std::size_t corner = std::ranges::find_if_not(row.cells, isWord) - row.cells.begin();
    if (corner == 0 || corner == row.cells.size() || isMistypedNumber(row.cells.front()) ||
        !countsFrom(0, std::span(row.cells).subspan(corner))) {
        return 0;
    }
    const auto index = columnOf(below, corner - 1);
    const bool isLong = row.cells.size() - corner > 1;
    if (countsFrom(0, index) ||
        (isLong && row.cells.front().size() > 2 && std::ranges::none_of(index, isWord))) {
        return corner;
    }
    if (isLong) {
        throw UserError(
            fmt::format("line {}: '{}' and the numbers from 0 could be a header or data; give the columns "
                        "names, or leave out the header and the index",
                        row.line, row.cells.front()));
    }
    return 0;
}

Frame findFrame(std::span<const Row> rows) {
    const Row& model = rows.back();
    Frame frame;
    for (; frame.headingRows + 1 < rows.size(); ++frame.headingRows) {
        const Row& row = rows[frame.headingRows];
        const std::span below = rows.subspan(frame.headingRows + 1);
        const bool isWide = row.cells.size() >= model.cells.size();
        const bool hasCorner =
            isWide && marginOf(row) > marginOf(model) && marginOf(row) < model.cells.size();
        const bool isFirstHeader = isWide && !frame.hasColumnNames;
        // Each level of a MultiIndex of columns has the same corner.
        const bool isNextLevel = marginOf(row) == frame.indexColumns;
        if (hasCorner &&
            (isHeading(row, model) || ((isFirstHeader || isNextLevel) && isNumberedHeader(row, below)))) {
            frame.indexColumns = marginOf(row);
            frame.width = row.cells.size();
        } else if (const std::size_t corner = isFirstHeader ? namedCornerOf(row, below) : 0; corner > 0) {
            frame.indexColumns = corner;
            frame.width = row.cells.size();
        } else if (!isHeading(row, model)) {
            break;
        }
        frame.hasColumnNames = frame.hasColumnNames || isWide;
    }
    return frame;
}

void dropFirstColumns(std::vector<Row>& rows, std::size_t count) {
    for (Row& row : rows) {
        row.cells.erase(row.cells.begin(), row.cells.begin() + static_cast<std::ptrdiff_t>(count));
    }
}

void dropColumnsOfWords(std::vector<Row>& rows, bool hasColumnNames) {
    const auto startsBlank = [](const Row& row) { return row.cells.front().empty(); };
    const auto startsLabelled = [](const Row& row) {
        return row.cells.size() > 1 && isLabel(row.cells.front());
    };
    const auto endsInRemark = [](const Row& row) { return row.cells.size() > 1 && isWord(row.cells.back()); };
    const bool hasColumns = rows.size() > 1 || hasColumnNames;
    while (std::ranges::all_of(rows, startsBlank) ||
           (hasColumns && std::ranges::all_of(rows, startsLabelled))) {
        dropFirstColumns(rows, 1);
    }
    while (rows.size() > 1 && std::ranges::all_of(rows, endsInRemark)) {
        for (Row& row : rows) {
            row.cells.pop_back();
        }
    }
}

}  // namespace

TableBody withoutLabels(std::vector<Row> rows) {
    if (std::ranges::all_of(rows, [](const Row& row) { return std::ranges::all_of(row.cells, isWord); })) {
        throw UserError("the table has no rows of numbers");
    }
    const Frame frame = findFrame(rows);
    TableBody body;
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(frame.headingRows));
    if (frame.indexColumns > 0) {
        // pandas writes NaN as an empty cell, which leaves no trace at the end of a row.
        for (const Row& row : rows) {
            if (row.cells.size() < frame.width) {
                throw UserError(fmt::format("line {}: a cell is empty", row.line));
            }
        }
        dropFirstColumns(rows, frame.indexColumns);
        body.notes.emplace_back(
            "its header and its index, the labels under the header's corner, are left out");
    }
    dropColumnsOfWords(rows, frame.hasColumnNames);
    const bool mayHaveIndex =
        frame.headingRows > 0 && frame.indexColumns == 0 && rows.size() > 1 && rows.front().cells.size() > 1;
    if (mayHaveIndex && (countsFrom(0, columnOf(rows, 0)) || countsFrom(1, columnOf(rows, 0)))) {
        body.notes.emplace_back("its first column counts the rows, as an index does, and is loaded as data");
    }
    if (frame.headingRows == 0 && rows.size() > 1 && rows.front().cells.size() > 1 &&
        countsFrom(0, rows.front().cells)) {
        body.notes.emplace_back("its first row counts the columns, as a header does, and is loaded as data");
    }
    body.rows = std::move(rows);
    return body;
}

}  // namespace tl
