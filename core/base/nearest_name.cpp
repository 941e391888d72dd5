#include "core/base/nearest_name.h"

#include <algorithm>
#include <cctype>
#include <numeric>

#include <fmt/format.h>

namespace tl {
namespace {

std::size_t editDistance(std::string_view typed, std::string_view known) {
    std::vector<std::size_t> row(known.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const unsigned char letter : typed) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (std::tolower(letter) == known[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string unknownName(std::string_view what, std::string_view name,
                        const std::vector<std::string_view>& known) {
    constexpr std::size_t kLongestShown = 60;
    const std::string_view typed = name.substr(0, kLongestShown);
    const std::string start = fmt::format("unknown {} '{}'", what, typed);
    if (known.empty()) {
        return start + "; there are none";
    }
    const auto distance = [typed](std::string_view candidate) {
        const bool isPart = typed.size() > 2 && candidate.find(typed) != std::string_view::npos;
        return isPart ? 1 : editDistance(typed, candidate);
    };
    const std::string_view nearest = *std::ranges::min_element(known, {}, distance);
    // A number that is spelled nearly like another is not near it.
    const bool isNumber = typed.find_first_not_of("0123456789") == std::string_view::npos;
    if (!isNumber && distance(nearest) <= typed.size() / 2) {
        return fmt::format("{}; did you mean '{}'?", start, nearest);
    }
    constexpr std::size_t kMostListed = 64;
    if (known.size() > kMostListed) {
        return fmt::format("{}; the nearest of {} is '{}'", start, known.size(), nearest);
    }
    return fmt::format("{}; use one of: {}", start, fmt::join(known, ", "));
}

}  // namespace tl
