#pragma once

#include <optional>

#include "core/ops/view/view_settings.h"

namespace tl {

/// The images and channels of a tensor, laid out as a grid of cells on a plane where one unit is one element.
class Mosaic {
public:
    struct Cell {
        std::int64_t image = 0;
        std::int64_t firstChannel = 0;
        std::int64_t left = 0;
        std::int64_t top = 0;
    };

    Mosaic(const TensorDesc& desc, const ViewSettings& settings);

    const TensorDesc& desc() const { return desc_; }
    std::int64_t width() const;
    std::int64_t height() const;
    std::int64_t columns() const { return columns_; }
    std::int64_t rows() const { return rows_; }
    /// The space between cells.
    std::int64_t gap() const { return gap_; }
    /// Channels in one cell: 1 through the colour map, 2 as red and green, or 3 as RGB.
    int colorChannels() const { return colorChannels_; }
    /// Whether the channel after those is shown as opacity.
    bool showsAlpha() const { return showsAlpha_; }

    /// Nothing where the grid has a hole.
    std::optional<Cell> cell(std::int64_t column, std::int64_t row) const;
    /// The element under a point; `c` is its cell's first channel.
    std::optional<Dims> elementAt(double x, double y) const;
    /// The cell that shows an element, if one does.
    std::optional<Cell> cellOf(const Dims& element) const;

private:
    TensorDesc desc_;
    int colorChannels_ = 1;
    bool showsAlpha_ = false;
    /// The first image and channel shown, and how many of each have cells.
    Dims first_;
    Dims count_;
    /// Each image is a block of channel cells, and the blocks form a grid.
    std::int64_t blockColumns_ = 1;
    std::int64_t blockRows_ = 1;
    std::int64_t columns_ = 1;
    std::int64_t rows_ = 1;
    std::int64_t gap_ = 0;
};

}  // namespace tl
