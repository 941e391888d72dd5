#include "core/ops/view/view.h"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.h"
#include "core/ops/tile.h"
#include "core/ops/view/view_tables.h"

namespace tl {
namespace {

ViewTables::Color pixelOf(const TileReader& in, const View& view, const ViewTables& tables,
                          const ViewTables::Span& down, const ViewTables::Span& across) {
    const ViewTables::Cell* cell = tables.cellAt(down, across);
    if (cell == nullptr) {
        return {};
    }
    const Mosaic& mosaic = view.mosaic;
    const int colors = mosaic.colorChannels();
    std::array<std::uint8_t, 4> levels{};
    double nonFinite = 0;
    for (int c = 0; c < colors + (mosaic.showsAlpha() ? 1 : 0); ++c) {
        const ViewTables::Range& range = tables.ranges[cell->channel + c];
        double sum = 0;
        for (int y = down.first; y < down.end; ++y) {
            for (int x = across.first; x < across.end; ++x) {
                const double value = in({cell->image, cell->channel + c, y, x});
                if (std::isfinite(value)) {
                    sum += std::clamp((value / 2 - range.halfLow) * range.scale, 0.0, 1.0);
                } else {
                    nonFinite += value;
                }
            }
        }
        const double mean = sum / (down.end - down.first) / (across.end - across.first);
        levels[c] = static_cast<std::uint8_t>(
            std::lround(255 * (c < colors && view.gamma != 1 ? std::pow(mean, 1 / view.gamma) : mean)));
    }
    if (std::isnan(nonFinite)) {
        return tables.palette[ViewTables::kNan];
    }
    if (nonFinite != 0) {
        return tables.palette[nonFinite > 0 ? ViewTables::kPositiveInfinity : ViewTables::kNegativeInfinity];
    }
    ViewTables::Color color = tables.palette[levels[0]];
    if (colors > 1) {
        color = {levels[0], levels[1], colors == 3 ? levels[2] : std::uint8_t{0}, 255};
    }
    if (mosaic.showsAlpha()) {
        color[3] = levels[colors];
    }
    return color;
}

}  // namespace

Viewport Viewport::fitting(const Mosaic& mosaic, int width, int height) {
    const auto across = static_cast<double>(mosaic.width());
    const auto down = static_cast<double>(mosaic.height());
    const double zoom = std::min(width / across, height / down);
    return {width, height, (across - width / zoom) / 2, (down - height / zoom) / 2, zoom};
}

TensorDesc View::pictureDesc() const {
    TensorDesc desc =
        TensorDesc::fromShape(DType::U8, Layout::parse("hwc"), {viewport.height, viewport.width, 4});
    desc.alpha = mosaic.showsAlpha() ? mosaic.desc().alpha : Alpha::Straight;
    return desc;
}

Tensor render(const Tensor& tensor, const View& view) {
    const ViewTables tables(view);
    const TileReader in(tensor);
    const TensorDesc desc = view.pictureDesc();
    Bytes picture(desc.byteCount());
    parallelFor(desc.size.h, [&](std::int64_t y) {
        for (std::int64_t x = 0; x < desc.size.w; ++x) {
            const ViewTables::Color color = pixelOf(in, view, tables, tables.rows[y], tables.columns[x]);
            std::memcpy(picture.data() + (y * desc.size.w + x) * 4, color.data(), color.size());
        }
    });
    return {desc, std::move(picture)};
}

}  // namespace tl
