#include "core/io/tables/written_number.h"

#include <algorithm>
#include <string>

#include "core/base/number_text.h"

namespace tl {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// "1,234,567.5" without its group marks. Text that is not grouped in threes stays as it is.
std::string withoutGroups(std::string_view text, char decimalMark) {
    const std::string groupMarks{decimalMark == '.' ? ',' : '.', ' ', '\''};
    const std::size_t first = text.find_first_not_of(kDigits);
    if (first == 0 || first > 3 || text.starts_with('0') ||
        groupMarks.find(text[first]) == std::string::npos) {
        return std::string(text);
    }
    std::string digits(text.substr(0, first));
    std::string_view rest = text.substr(first);
    while (rest.starts_with(text[first]) && std::min(rest.find_first_not_of(kDigits, 1), rest.size()) == 4) {
        digits += rest.substr(1, 3);
        rest.remove_prefix(4);
    }
    return rest.empty() || rest.front() == decimalMark ? digits.append(rest) : std::string(text);
}

std::optional<double> parseDecimal(std::string_view text, char decimalMark) {
    const double sign = text.starts_with('-') ? -1 : 1;
    if (text.starts_with('-') || text.starts_with('+')) {
        text.remove_prefix(1);
    }
    std::string plain = withoutGroups(text, decimalMark);
    if (plain.starts_with('-') || plain.starts_with('+') ||
        (decimalMark == ',' && plain.find('.') != std::string::npos)) {
        return std::nullopt;
    }
    std::ranges::replace(plain, decimalMark, '.');
    const std::optional<double> value = numberFrom<double>(plain);
    return value ? std::optional(sign * *value) : std::nullopt;
}

std::optional<double> parseFraction(std::string_view text, char decimalMark) {
    const std::size_t slash = text.find('/');
    if (slash == std::string_view::npos) {
        return parseDecimal(text, decimalMark);
    }
    const std::optional<double> numerator = parseDecimal(text.substr(0, slash), decimalMark);
    const std::optional<double> denominator = parseDecimal(text.substr(slash + 1), decimalMark);
    return numerator && denominator.value_or(0) != 0 ? std::optional(*numerator / *denominator)
                                                     : std::nullopt;
}

}  // namespace

WrittenNumber WrittenNumber::parse(std::string_view text) {
    return {parseFraction(text, '.'), parseFraction(text, ',')};
}

}  // namespace tl
