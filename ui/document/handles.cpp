#include "ui/document/handles.h"

#include <cmath>

#include "core/base/errors.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/geometry/warp.h"
#include "core/ops/operation_list.h"
#include "ui/document/document.h"

namespace tl::ui {
namespace {

bool isCrop(const Operation& operation) {
    return &operation == &operations::crop();
}

Dims sizeOf(const Arguments& args) {
    const Pair size = args.pair(args.operation().parameter("size"));
    return {1, 1, size.y, size.x};
}

/// A crop's corners lie on the outer edges of its pixels.
Corners cropCorners(const Arguments& args) {
    const Dims size = sizeOf(args);
    const Dims first = dynamic_cast<const Rearrangement&>(*args.operation().prepare(args)).sourceOf({});
    Corners corners = cornersOf({1, 1, size.h + 1, size.w + 1});
    for (Point& corner : corners) {
        corner = {corner.x + static_cast<double>(first.w) - 0.5,
                  corner.y + static_cast<double>(first.h) - 0.5};
    }
    return corners;
}

/// Along one axis: where the crop starts, and its length.
std::array<std::int64_t, 2> movedSpan(double first, double end, std::optional<bool> movesEnd, double shift,
                                      std::int64_t limit) {
    std::array edges{std::llround(first + 0.5), std::llround(end + 0.5)};
    const long long length = edges[1] - edges[0];
    if (!movesEnd) {
        return {std::clamp<std::int64_t>(edges[0] + std::llround(shift), 0,
                                         std::max<std::int64_t>(0, limit - length)),
                length};
    }
    if (*movesEnd) {
        edges[1] = std::clamp<long long>(edges[1] + std::llround(shift), edges[0] + 1, limit);
    } else {
        edges[0] = std::clamp<long long>(edges[0] + std::llround(shift), 0, edges[1] - 1);
    }
    return {edges[0], edges[1] - edges[0]};
}

}  // namespace

bool hasHandles(const Operation& operation) {
    return isCrop(operation) || &operation == &operations::warp();
}

std::optional<Corners> handlesOf(const Document& document) {
    const std::optional<Arguments> args =
        document.selected() > 0 ? document.argumentsAt(document.selected()) : std::nullopt;
    if (!args || !hasHandles(args->operation())) {
        return std::nullopt;
    }
    try {
        if (isCrop(args->operation())) {
            return cropCorners(*args);
        }
        Corners corners = cornersOf(sizeOf(*args));
        std::ranges::transform(corners, corners.begin(), warpSettingsOf(*args).toInput);
        return corners;
    } catch (const UserError&) {
        // A step that cannot run starts again from the whole picture.
        const Arguments whole(operations::crop(),
                              {{"size", pairValue(args->input().size.h, args->input().size.w)}},
                              args->input());
        return cropCorners(whole);
    }
}

void moveHandles(Document& document, const Corners& had, std::optional<std::size_t> corner,
                 const Point& shift) {
    const int node = document.selected();
    const std::optional<Arguments> args = document.argumentsAt(node);
    if (args && isCrop(args->operation())) {
        const auto isAmong = [&](std::size_t a, std::size_t b) {
            return corner ? std::optional(corner == a || corner == b) : std::nullopt;
        };
        const auto [left, width] =
            movedSpan(had[0].x, had[2].x, isAmong(1, 2), shift.x, args->input().size.w);
        const auto [top, height] =
            movedSpan(had[0].y, had[2].y, isAmong(2, 3), shift.y, args->input().size.h);
        document.setValues(node, "Drag the crop",
                           {{"at", pairValue(top, left)}, {"size", pairValue(height, width)}});
    } else if (args) {
        NumberArray rows{{4, 2}};
        for (std::size_t i = 0; i < had.size(); ++i) {
            const Point moved =
                corner.value_or(i) == i ? Point{had[i].x + shift.x, had[i].y + shift.y} : had[i];
            rows.values.insert(rows.values.end(),
                               {std::round(10 * moved.x) / 10 + 0.0, std::round(10 * moved.y) / 10 + 0.0});
        }
        document.setValues(node, "Drag the corners", {{"corners", Asset::of(std::move(rows))}},
                           {"matrix", "angle", "scale"});
    }
}

}  // namespace tl::ui
