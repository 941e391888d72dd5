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

std::vector<std::int32_t> borderTable(Border border, const Span& outputs, int taps, std::int64_t size) {
    std::vector<std::int32_t> sources(outputs.end - outputs.first + taps - 1);
    for (std::int64_t i = 0; i < std::ssize(sources); ++i) {
        sources[i] = static_cast<std::int32_t>(borderIndex(border, outputs.first + i - taps / 2, size));
    }
    return sources;
}

std::vector<std::int32_t> borderRowTable(Border border, int taps, const Tile& in, const Tile& out) {
    std::vector<std::int32_t> rows = borderTable(border, rowsOf(out.region), taps, in.whole.size.h);
    for (std::int32_t& row : rows) {
        row = row == kOutside ? row : static_cast<std::int32_t>(in.rowInBuffer(row));
    }
    return rows;
}

Tile tileWithBorder(Border border, int taps, const TensorDesc& input, const Region& band) {
    std::vector<Span> reached;
    for (const std::int32_t row : borderTable(border, rowsOf(band), taps, input.size.h)) {
        if (row != kOutside) {
            reached.push_back({row, row + 1});
        }
    }
    return bandsOf(input, imagesOf(band), rowsOf(band), reached);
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
