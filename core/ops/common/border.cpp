#include "core/ops/common/border.h"

#include <algorithm>

namespace tl {

std::int64_t borderIndex(Border border, std::int64_t index, std::int64_t size) {
    if (index >= 0 && index < size) {
        return index;
    }
    const auto inPeriod = [index](std::int64_t period) { return (index % period + period) % period; };
    switch (border) {
    case Border::Reflect101:
        return size == 1 ? 0 : std::min(inPeriod(2 * size - 2), 2 * size - 2 - inPeriod(2 * size - 2));
    case Border::Reflect: return std::min(inPeriod(2 * size), 2 * size - 1 - inPeriod(2 * size));
    case Border::Replicate: return index < 0 ? 0 : size - 1;
    case Border::Wrap: return inPeriod(size);
    case Border::Constant: break;
    }
    return kOutside;
}

std::vector<std::int32_t> borderTable(Border border, const Span& outputs, int taps, std::int64_t size,
                                      std::int64_t origin) {
    std::vector<std::int32_t> sources(outputs.end - outputs.first + taps - 1);
    for (std::int64_t i = 0; i < std::ssize(sources); ++i) {
        const std::int64_t source = borderIndex(border, outputs.first + i - taps / 2, size);
        sources[i] = static_cast<std::int32_t>(source == kOutside ? kOutside : source - origin);
    }
    return sources;
}

Parameter borderParameter(Value fallback) {
    return {.key = "border",
            .label = "Border",
            .help = "What lies beyond the edge. reflect101 mirrors without repeating the edge pixel.",
            .kind = ParameterKind::Choice,
            .choices = {"reflect101", "reflect", "replicate", "wrap", "constant"},
            .fallback = std::move(fallback),
            .isRare = true,
            .isTriedByExplain = true};
}

Parameter borderFillParameter() {
    return {.key = "fill",
            .label = "Fill",
            .help = "The value beyond the edge.",
            .fallback = 0.0,
            .isRare = true,
            .onlyWith = Condition{"border", {"constant"}}};
}

}  // namespace tl
