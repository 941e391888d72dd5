#pragma once

#include "core/explain/common/finding.h"
#include "core/explain/geometry/axis_map.h"
#include "core/explain/geometry/resize_filters.h"

namespace tl {

/// All that moves pixels between a source and a dump.
struct Geometry {
    enum class Floats { Never, First, AfterResize };

    Orientation orientation;
    /// The maps are of the oriented source, unless it is oriented last.
    bool orientsLast = false;
    AxisMap rows;
    AxisMap columns;
    const ResizeFilter* filter = nullptr;
    /// Where no crops and resize fit, a warp of this window takes the place of the maps.
    std::optional<Window> warp;

    // The rest shows only in the last bit or at the border.

    /// Which of the filter's settings.
    std::size_t library = 0;
    /// Where integers become floats, so that nothing is rounded from there on.
    Floats floats = Floats::Never;
    std::string_view padBorder = "constant";
    std::string_view warpBorder = "replicate";
    /// Whether a shift after the resize also comes after the crop and the padding.
    bool shiftsLast = true;
    /// As a share of white.
    double fill = 0;

    bool resizes() const {
        return !warp && (rows.length != rows.resized || columns.length != columns.resized);
    }
    bool padsFirst() const { return !warp && (rows.padsFirst() || columns.padsFirst()); }
    bool padsLast() const { return !warp && (rows.padsLast() || columns.padsLast()); }
    bool shiftsAfter() const { return !warp && (rows.shiftAfter != 0 || columns.shiftAfter != 0); }
    bool warps() const { return warp || shiftsAfter() || rows.shiftBefore != 0 || columns.shiftBefore != 0; }

    /// The steps, for a source of that type.
    Findings findings(DType type) const;
    /// The step that pads the resized picture with that value.
    Finding lastPad(double value) const;
};

}  // namespace tl
