#pragma once

#include "core/ops/device_plan.h"
#include "core/ops/view/view.h"

namespace tl {

/// All of a view's geometry, worked out once for the reference and for render.cl, whose structs these match.
struct ViewTables {
    /// A cell along one axis, or -1, and the elements first..end in it.
    struct Span {
        std::int32_t cell = -1;
        std::int32_t first = 0;
        std::int32_t end = 0;
    };
    struct Cell {
        std::int32_t image = -1;
        std::int32_t channel = 0;
    };
    /// Maps a value to 0..1 as (value / 2 - halfLow) * scale.
    struct Range {
        float halfLow = 0;
        float scale = 0;
    };
    using Color = std::array<std::uint8_t, 4>;

    static constexpr std::size_t kNan = 256;
    static constexpr std::size_t kPositiveInfinity = 257;
    static constexpr std::size_t kNegativeInfinity = 258;

    explicit ViewTables(const View& view);

    /// Null for a pixel between or beside the cells.
    const Cell* cellAt(const Span& down, const Span& across) const;

    std::vector<Span> rows;
    std::vector<Span> columns;
    std::vector<Cell> cells;
    std::int32_t cellsAcross = 0;
    std::vector<Range> ranges;
    std::vector<Color> palette;
};

DevicePlan renderPlan(const View& view, const DeviceTraits& device);

}  // namespace tl
