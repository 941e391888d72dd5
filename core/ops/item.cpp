#include "core/ops/item.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/number_text.h"

namespace tl {

Item Item::parse(std::string_view typed) {
    std::vector<std::string> parts(1);
    int depth = 0;
    for (const char letter : typed) {
        depth += (letter == '(' ? 1 : 0) - (letter == ')' ? 1 : 0);
        if (letter == ',' && depth == 0) {
            parts.emplace_back();
        } else if (letter != ' ' || !parts.back().empty()) {
            parts.back() += letter;
        }
    }
    Item all;
    for (std::string& part : parts) {
        part.erase(part.find_last_not_of(' ') + 1);
        const std::optional<double> value = numberFrom<double>(part);
        all.list.push_back(value && std::isfinite(*value) ? of(*value) : of(part));
    }
    return all.list.size() == 1 ? all.list.front() : all;
}

std::string Item::typed() const {
    if (number) {
        return *number == std::trunc(*number) && std::abs(*number) < 0x1p63 ? fmt::format("{:.0f}", *number)
                                                                            : fmt::format("{}", *number);
    }
    std::vector<std::string> parts(list.size());
    std::ranges::transform(list, parts.begin(), &Item::typed);
    return list.empty() ? text : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace tl
