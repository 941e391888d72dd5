#include "core/io/tables/table.h"

#include <QRegularExpression>
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/io/tables/table_labels.h"
#include "core/io/tables/written_number.h"

namespace tl {
namespace {

/// Where two split a table equally well, the earlier wins.
constexpr std::string_view kSeparators = "\t;|, ";
constexpr char kOneColumn = '\n';
/// Ends a row but not its line, as in "[[1, 2], [3, 4]]".
constexpr char kRowEnd = '\r';

struct Line {
    std::int64_t number;
    std::string_view text;
};

std::string_view trimmed(std::string_view text, std::string_view padding) {
    text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
    return text.substr(0, text.find_last_not_of(padding) + 1);
}

/// Evens out line ends and typography, and drops comments and the brackets of a printed array.
std::string plainText(std::string_view text) {
    const auto anywhere = [](const char* pattern) { return QRegularExpression(QString("(?m)") + pattern); };
    return QString::fromUtf8(text)
        .remove(anywhere(R"([\x{FEFF}\x{200B}\x{1A}])"))
        .replace(anywhere(R"(\r\n?)"), "\n")
        .replace(anywhere(R"([\x{2212}\x{2013}])"), "-")
        .replace(anywhere(R"([\x{A0}\x{2009}\x{202F}])"), " ")
        // "#N/A" and "#DIV/0!" are a spreadsheet's failed cells, which must not vanish as comments.
        .remove(anywhere(R"((^|[ \t]+)(#(?!N/A|[A-Z/0]+[!?])|//|```).*)"))
        .replace(anywhere(R"((?<!\])\],? *\[(?!\[))"), QChar(kRowEnd))
        .remove(anywhere(R"(^[ \t]*\[{1,2}|\]{1,2},?[ \t]*$)"))
        .toStdString();
}

std::vector<Line> splitLines(std::string_view text) {
    std::vector<Line> lines;
    for (std::int64_t number = 1; !text.empty();) {
        const std::string_view line(
            text.begin(), std::ranges::find_if(text, [](char c) { return c == '\n' || c == kRowEnd; }));
        if (!trimmed(line, " \t").empty()) {
            lines.push_back({number, line});
        }
        number += text.substr(line.size()).starts_with('\n') ? 1 : 0;
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    return lines;
}

/// Leaves out the empty cells at the end, and all of them between spaces.
std::vector<std::string_view> splitCells(std::string_view line, char separator) {
    std::vector<std::string_view> cells;
    bool isQuoted = false;
    for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
        if (at == line.size() ||
            (!isQuoted && (line[at] == separator || (separator == ' ' && line[at] == '\t')))) {
            cells.push_back(trimmed(line.substr(start, at - start), " \t\"'"));
            start = at + 1;
        } else if (line[at] == '"') {
            isQuoted = !isQuoted;
        }
    }
    if (separator == ' ') {
        std::erase(cells, "");
    }
    while (!cells.empty() && cells.back().empty()) {
        cells.pop_back();
    }
    return cells;
}

/// The separator that lays the most numbers bare.
char findSeparator(std::span<const Line> lines) {
    constexpr std::size_t kSampledLines = 100;
    char best = kOneColumn;
    std::int64_t mostNumbers = 0;
    for (const char separator : kSeparators) {
        std::int64_t numbers = 0;
        for (const Line& line : lines.first(std::min(lines.size(), kSampledLines))) {
            if (line.text.find(separator) != std::string_view::npos) {
                numbers += std::ranges::count_if(splitCells(line.text, separator), isNumber);
            }
        }
        if (numbers > mostNumbers) {
            best = separator;
            mostNumbers = numbers;
        }
    }
    return best;
}

TableBody splitRows(const std::vector<Line>& lines, char separator) {
    std::vector<Row> rows;
    for (const Line& line : lines) {
        if (Row row{line.number, splitCells(line.text, separator)}; !row.cells.empty()) {
            rows.push_back(std::move(row));
        }
    }
    return withoutLabels(std::move(rows));
}

/// Lines such as "0,25" are either two columns, or one that a spreadsheet wrote with decimal commas.
bool isOneColumnWithCommas(const std::vector<Line>& lines, const std::vector<Row>& rows) {
    const auto first = std::ranges::find(lines, rows.front().line, &Line::number);
    const bool hasColumnNames = first != lines.begin() && splitCells(first[-1].text, ',').size() >= 2;
    if (hasColumnNames || rows.front().cells.size() < splitCells(first->text, ',').size() ||
        !std::all_of(first, lines.end(), [](const Line& line) {
            return WrittenNumber::parse(trimmed(line.text, " \t")).withComma.has_value();
        })) {
        return false;
    }
    const auto count = [&rows](const auto& test) {
        return std::ranges::count_if(
            rows, [&test](const Row& row) { return row.cells.size() == 2 && test(row.cells); });
    };
    const std::int64_t pairs = count([](const auto&) { return true; });
    const bool hasLeadingZero =
        count([](const auto& cells) { return cells[1].size() > 1 && cells[1][0] == '0'; }) > 0;
    const bool hasTrailingZero = count([](const auto& cells) { return cells[1].ends_with('0'); }) > 0;
    // A column that writes whole numbers without a comma does not pad its fractions either.
    if (hasLeadingZero || (pairs < std::ssize(rows) && !hasTrailingZero)) {
        return true;
    }
    if (2 * count([](const auto& cells) { return cells[0] == "0" || cells[0] == "-0"; }) > std::ssize(rows)) {
        throw UserError(
            fmt::format("line {}: '{}' could be one number or two; write a decimal point, or a space "
                        "after the comma",
                        first->number, first->text));
    }
    return false;
}

void requireRectangleOfNumbers(const std::vector<Row>& rows) {
    const Row& first = rows.front();
    for (const Row& row : rows) {
        const auto bad = std::ranges::find_if_not(row.cells, isNumber);
        if (bad != row.cells.end()) {
            constexpr std::size_t kMaxQuoted = 40;
            throw UserError(fmt::format("line {}: {}", row.line,
                                        bad->empty()
                                            ? "a cell is empty"
                                            : fmt::format("'{:.{}}' is not a number", *bad, kMaxQuoted)));
        }
        if (row.cells.size() != first.cells.size()) {
            throw UserError(fmt::format("line {}: the row's length is {}, but that of line {} is {}",
                                        row.line, row.cells.size(), first.line, first.cells.size()));
        }
    }
}

struct Cell {
    std::int64_t line;
    std::string_view text;
};

template <class Predicate>
std::optional<Cell> findCell(const std::vector<Row>& rows, const Predicate& predicate) {
    for (const Row& row : rows) {
        for (const std::string_view text : row.cells) {
            if (predicate(WrittenNumber::parse(text))) {
                return Cell{row.line, text};
            }
        }
    }
    return std::nullopt;
}

bool usesDecimalComma(const std::vector<Row>& rows, char separator) {
    const auto comma = findCell(rows, [](const WrittenNumber& number) { return !number.withPoint; });
    const auto point = findCell(rows, [](const WrittenNumber& number) { return !number.withComma; });
    if (comma && point) {
        throw UserError(
            fmt::format("line {}: '{}' has a decimal comma, but '{}' on line {} has a decimal point",
                        comma->line, comma->text, point->text, point->line));
    }
    if (comma || point) {
        return comma.has_value();
    }
    // "1.234" is plainly a fraction, except between the semicolons of a locale that groups with points.
    const auto doubt = findCell(rows, [separator](const WrittenNumber& number) {
        const double withPoint = std::abs(*number.withPoint);
        const double withComma = std::abs(*number.withComma);
        return withPoint > withComma || (separator == ';' && withPoint < withComma);
    });
    if (doubt) {
        throw UserError(
            fmt::format("line {}: '{}' could be a fraction or thousands; add a last 0 to a fraction, or "
                        "write thousands without the mark",
                        doubt->line, doubt->text));
    }
    return false;
}

}  // namespace

Table parseTable(std::string_view text) {
    const std::string plain = plainText(text);
    const std::vector<Line> lines = splitLines(plain);
    const char separator = findSeparator(lines);
    TableBody body = splitRows(lines, separator);
    if (separator == ',' && isOneColumnWithCommas(lines, body.rows)) {
        body = splitRows(lines, kOneColumn);
    }
    const std::vector<Row>& rows = body.rows;
    requireRectangleOfNumbers(rows);

    const auto reading =
        usesDecimalComma(rows, separator) ? &WrittenNumber::withComma : &WrittenNumber::withPoint;
    NumberArray table{{std::ssize(rows), std::ssize(rows.front().cells)}};
    for (const Row& row : rows) {
        for (const std::string_view cell : row.cells) {
            table.values.push_back(*(WrittenNumber::parse(cell).*reading));
        }
    }
    return {std::move(table), body.notes};
}

}  // namespace tl
