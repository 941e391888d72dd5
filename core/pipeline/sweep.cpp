#include "core/pipeline/sweep.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/errors.h"

namespace tl {
namespace {

/// A separator inside brackets belongs to its value.
std::vector<std::string> valuesIn(std::string_view list) {
    const char separator = list.find(';') == std::string::npos ? ',' : ';';
    std::vector<std::string> values(1);
    int depth = 0;
    for (const char letter : list) {
        depth += (letter == '[' || letter == '(' ? 1 : 0) - (letter == ']' || letter == ')' ? 1 : 0);
        if (letter == separator && depth == 0) {
            values.emplace_back();
        } else if (letter != ' ' || !values.back().empty()) {
            values.back() += letter;
        }
    }
    return values;
}

void replaceMark(std::string& text, const std::string& mark, std::string value) {
    // A value must not name a folder, nor bring a mark of its own.
    std::ranges::replace_if(
        value, [](char letter) { return letter == '/' || letter == '{' || letter == '}'; }, '_');
    for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at)) {
        text.replace(at, mark.size(), value);
    }
}

}  // namespace

std::string SweepPoint::inName(std::string pattern) const {
    for (std::size_t i = 0; i < values.size(); ++i) {
        replaceMark(pattern, fmt::format("{{value{}}}", i + 1), values[i]);
        replaceMark(pattern, "{value}", fmt::format("{}", fmt::join(values, "_")));
    }
    return pattern;
}

std::vector<SweepPoint> pointsOf(const std::vector<std::string>& sweeps) {
    constexpr std::size_t kMostPoints = 10000;
    std::vector<SweepPoint> points(1);
    for (const std::string& sweep : sweeps) {
        const std::size_t start = sweep.find('=') + 1;
        const std::vector<std::string> values = valuesIn(std::string_view(sweep).substr(start));
        if (start == 0 || std::ranges::count(values, "") > 0) {
            throw UserError(fmt::format("'{}' is not STEP.KEY=VALUES, such as 1.size=3,5", sweep));
        }
        if (points.size() * values.size() > kMostPoints) {
            throw UserError(fmt::format("the sweeps have more than {} combinations", kMostPoints));
        }
        std::vector<SweepPoint> longer;
        for (const SweepPoint& point : points) {
            for (const std::string& value : values) {
                longer.emplace_back(point).settings.push_back(sweep.substr(0, start) + value);
                longer.back().values.push_back(value);
            }
        }
        points = std::move(longer);
    }
    return points;
}

}  // namespace tl
