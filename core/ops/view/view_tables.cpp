#include "core/ops/view/view_tables.h"

#include <algorithm>
#include <cmath>

namespace tl {
namespace {

/// Along one axis: `cells` cells of `size` elements, `gap` apart.
struct Ruler {
    std::int64_t cells;
    std::int64_t size;
    std::int64_t gap;

    /// Enlarged, a pixel shows the element under its centre; reduced, all whose centres it covers.
    std::vector<ViewTables::Span> spans(int pixels, double start, double zoom) const {
        const std::int64_t pitch = size + gap;
        const auto limited = [&](double element) {
            return static_cast<std::int64_t>(std::clamp(element, 0.0, static_cast<double>(cells * pitch)));
        };
        std::vector<ViewTables::Span> result(pixels);
        for (int pixel = 0; pixel < pixels; ++pixel) {
            const double under = std::floor(start + (pixel + 0.5) / zoom);
            const std::int64_t first = limited(zoom >= 1 ? under : std::ceil(start + pixel / zoom - 0.5));
            const std::int64_t end =
                limited(zoom >= 1 ? under + 1 : std::ceil(start + (pixel + 1) / zoom - 0.5));
            const std::int64_t cell = (first + gap) / pitch;
            const std::int64_t from = std::max<std::int64_t>(first - cell * pitch, 0);
            const std::int64_t to = std::min(end - cell * pitch, size);
            if (cell < cells && from < to) {
                result[pixel] = {static_cast<std::int32_t>(cell), static_cast<std::int32_t>(from),
                                 static_cast<std::int32_t>(to)};
            }
        }
        return result;
    }
};

/// Numbers the cells that the spans meet from 0, and returns the number that each had in the mosaic.
std::vector<std::int32_t> renumberCells(std::vector<ViewTables::Span>& spans) {
    std::vector<std::int32_t> met;
    for (ViewTables::Span& span : spans) {
        if (span.cell >= 0) {
            if (met.empty() || met.back() != span.cell) {
                met.push_back(span.cell);
            }
            span.cell = static_cast<std::int32_t>(met.size() - 1);
        }
    }
    return met;
}

}  // namespace

ViewTables::ViewTables(const View& view) {
    const Mosaic& mosaic = view.mosaic;
    const Viewport& port = view.viewport;
    rows = Ruler{mosaic.rows(), mosaic.desc().size.h, mosaic.gap()}.spans(port.height, port.top, port.zoom);
    columns =
        Ruler{mosaic.columns(), mosaic.desc().size.w, mosaic.gap()}.spans(port.width, port.left, port.zoom);
    // A mosaic may have millions of cells, so the table holds only those that a pixel shows.
    const std::vector<std::int32_t> columnsMet = renumberCells(columns);
    cellsAcross = static_cast<std::int32_t>(columnsMet.size());
    for (const std::int32_t row : renumberCells(rows)) {
        for (const std::int32_t column : columnsMet) {
            const std::optional<Mosaic::Cell> cell = mosaic.cell(column, row);
            cells.push_back(cell ? Cell{static_cast<std::int32_t>(cell->image),
                                        static_cast<std::int32_t>(cell->firstChannel)}
                                 : Cell{});
        }
    }
    // A kernel's argument cannot be empty.
    cells.resize(std::max<std::size_t>(cells.size(), 1));
    for (const Interval& range : view.ranges) {
        const bool isOpacity = mosaic.showsAlpha() && std::ssize(ranges) == mosaic.desc().size.c - 1;
        const double gain = isOpacity ? 1 : std::exp2(view.exposure);
        const double scale =
            range.width() > 0 ? std::min(2 * gain / range.width(), limitsOf(DType::F32).high) : 0;
        ranges.push_back({static_cast<float>(range.low / 2), static_cast<float>(scale)});
    }
    ranges.resize(mosaic.desc().size.c + 3);
    for (const auto& [red, green, blue] : paletteOf(view.colormap)) {
        palette.push_back({red, green, blue, 255});
    }
    for (const auto& [red, green, blue] : {kNanColor, kPositiveInfinityColor, kNegativeInfinityColor}) {
        palette.push_back({red, green, blue, 255});
    }
}

const ViewTables::Cell* ViewTables::cellAt(const Span& down, const Span& across) const {
    const Cell* cell =
        down.cell < 0 || across.cell < 0 ? nullptr : &cells[down.cell * cellsAcross + across.cell];
    return cell != nullptr && cell->image >= 0 ? cell : nullptr;
}

DevicePlan renderPlan(const View& view, const DeviceTraits& device) {
    const ViewTables tables(view);
    const TensorDesc& desc = view.mosaic.desc();
    const std::int64_t step = desc.strides().w;
    const std::int64_t shown = view.mosaic.colorChannels() + (view.mosaic.showsAlpha() ? 1 : 0);
    const bool sumsColumns =
        device.isCpu && (step == 1 || (desc.hasChannelsInnermost() && step == shown && step == desc.size.c));
    const std::string kernel = sumsColumns ? "render_columns" : "render";
    ProgramSource source(desc, view.pictureDesc());
    source.define("COLORS", view.mosaic.colorChannels())
        .define("STEP", sumsColumns ? step : 0)
        .define("HAS_GAMMA", view.gamma != 1 ? 1 : 0)
        .define("ALPHA", view.mosaic.showsAlpha() ? 1 : 0)
        .define("IS_FLOAT", isFloat(desc.dtype) ? 1 : 0)
        .include("view/render_common.cl")
        .include("view/" + kernel + ".cl");
    return {{rowLaunch(source, kernel, rowSchedule("pixels", device), Tile::of(desc),
                       Tile::of(view.pictureDesc()),
                       {KernelArgument::constants(tables.rows), KernelArgument::constants(tables.columns),
                        KernelArgument::constants(tables.cells), KernelArgument::value(tables.cellsAcross),
                        KernelArgument::constants(tables.ranges), KernelArgument::constants(tables.palette),
                        KernelArgument::value(static_cast<float>(1 / view.gamma))})}};
}

}  // namespace tl
