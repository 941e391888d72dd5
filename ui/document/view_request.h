#pragma once

#include <QPointF>
#include <QSize>

#include "core/ops/view/view.h"

namespace tl::ui {

/// Where the viewer looks. It outlives steps, devices and reloads, which is what holds the view still.
struct Camera {
    /// In the screen's own pixels.
    QSize size{1, 1};
    bool isFitted = true;
    /// In the mosaic's coordinates.
    QPointF center;
    double zoom = 1;

    Viewport viewportOn(const Mosaic& mosaic) const;
    bool operator==(const Camera&) const = default;
};

/// From this many pixels per element, a frame carries the values that it shows.
inline constexpr double kZoomWithValues = 40;

/// Between two pixels of one image. `c` is the first channel of the cell that it was drawn in.
struct PixelLine {
    Dims from;
    Dims to;

    bool operator==(const PixelLine&) const = default;
};

/// Where the user's attention is. Every side of a comparison gets the same.
struct ViewRequest {
    Camera camera;
    /// In the mosaic's coordinates.
    std::optional<QPointF> cursor;
    /// The part to give statistics for, with all channels; otherwise the whole tensor.
    std::optional<Region> region;
    std::optional<PixelLine> line;

    /// `region` within a tensor, unless none of it is.
    std::optional<Region> regionIn(const TensorDesc& desc) const;
    bool operator==(const ViewRequest&) const = default;
};

/// A cell of a mosaic with the elements of it that a viewport shows.
struct VisibleCell {
    Mosaic::Cell cell;
    Region region;
};
/// Empty where there are very many cells of a few pixels each, on which nothing could be drawn.
std::vector<VisibleCell> visibleCells(const Mosaic& mosaic, const Viewport& viewport);

}  // namespace tl::ui
