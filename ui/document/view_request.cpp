#include "ui/document/view_request.h"

#include <algorithm>
#include <cmath>

namespace tl::ui {
namespace {

constexpr std::int64_t kMostCellsAlwaysListed = 16384;

std::int64_t floorWithin(double value, std::int64_t limit) {
    return static_cast<std::int64_t>(std::clamp(std::floor(value), 0.0, static_cast<double>(limit)));
}

}  // namespace

Viewport Camera::viewportOn(const Mosaic& mosaic) const {
    if (isFitted) {
        return Viewport::fitting(mosaic, size.width(), size.height());
    }
    // The centre stays on the mosaic, and the corner on a whole pixel so that 1:1 is exact.
    const auto corner = [this](double middle, std::int64_t length, int pixels) {
        return std::round(std::clamp(middle, 0.0, static_cast<double>(length)) * zoom - pixels / 2.0) / zoom;
    };
    return {size.width(), size.height(), corner(center.x(), mosaic.width(), size.width()),
            corner(center.y(), mosaic.height(), size.height()), zoom};
}

std::optional<Region> ViewRequest::regionIn(const TensorDesc& desc) const {
    if (!region || !desc.whole().contains(region->origin)) {
        return std::nullopt;
    }
    const Dims room = desc.size - region->origin;
    return Region{region->origin,
                  {1, desc.size.c, std::min(region->size.h, room.h), std::min(region->size.w, room.w)}};
}

std::vector<VisibleCell> visibleCells(const Mosaic& mosaic, const Viewport& viewport) {
    const Dims& size = mosaic.desc().size;
    const double right = viewport.left + viewport.width / viewport.zoom;
    const double bottom = viewport.top + viewport.height / viewport.zoom;
    const auto across = static_cast<double>(size.w + mosaic.gap());
    const auto down = static_cast<double>(size.h + mosaic.gap());
    const std::int64_t channels = mosaic.colorChannels() + (mosaic.showsAlpha() ? 1 : 0);

    constexpr double kLeastPixelsOfCell = 64;
    if (mosaic.rows() * mosaic.columns() > kMostCellsAlwaysListed &&
        across * down * viewport.zoom * viewport.zoom < kLeastPixelsOfCell) {
        return {};
    }
    std::vector<VisibleCell> cells;
    for (std::int64_t row = floorWithin(viewport.top / down, mosaic.rows());
         row < floorWithin(bottom / down + 1, mosaic.rows()); ++row) {
        for (std::int64_t column = floorWithin(viewport.left / across, mosaic.columns());
             column < floorWithin(right / across + 1, mosaic.columns()); ++column) {
            const std::optional<Mosaic::Cell> cell = mosaic.cell(column, row);
            if (!cell) {
                continue;
            }
            const auto left = static_cast<double>(cell->left);
            const auto top = static_cast<double>(cell->top);
            const Dims first{cell->image, cell->firstChannel, floorWithin(viewport.top - top, size.h),
                             floorWithin(viewport.left - left, size.w)};
            const Dims count{1, channels, floorWithin(bottom - top + 1, size.h) - first.h,
                             floorWithin(right - left + 1, size.w) - first.w};
            if (count.product() > 0) {
                cells.push_back({*cell, {first, count}});
            }
        }
    }
    return cells;
}

}  // namespace tl::ui
