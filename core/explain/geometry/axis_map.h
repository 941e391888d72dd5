// What cropping, padding and resizing do along one axis.
#pragma once

#include "core/explain/common/picture.h"
#include "core/ops/geometry/resampling.h"

namespace tl {

/// From the source's lines to the dump's: a crop, a resize, and a crop again. A crop that reaches past the
/// edge pads.
struct AxisMap {
    int source = 1;
    int dump = 1;

    int start = 0;
    int length = 1;
    int resized = 1;
    /// Where the dump begins in the resized picture.
    int offset = 0;
    /// −1 or 1 where each line is averaged with that neighbour, which shifts the picture by half a pixel.
    int shiftBefore = 0;
    int shiftAfter = 0;

    bool cropsFirst() const { return start > 0 || start + length < source; }
    bool padsFirst() const { return start < 0 || start + length > source; }
    bool cropsLast() const { return offset > 0 || offset + dump < resized; }
    bool padsLast() const { return offset < 0 || offset + dump > resized; }

    bool operator==(const AxisMap&) const = default;
};

/// The taps of some lines of the dump. The index −1 stands for padding.
using LineTaps = std::vector<std::vector<Tap>>;

LineTaps tapsOf(const AxisMap& map, const Resampling& how, std::span<const int> lines);
/// Linear taps for a dump of `dump` lines that covers `span`, which need not be whole.
LineTaps tapsOver(const Interval& span, int source, int dump, bool antialiases, std::span<const int> lines);
Plane resampleRows(const Plane& plane, const LineTaps& taps, float fill);

/// What registration found along one axis.
struct AxisEstimate {
    int source = 1;
    int dump = 1;
    /// What the dump covers of the source.
    Interval span;
    /// The dump's lines that are not blank.
    Interval shown;
};

/// The maps that put the dump nearest to the estimate, the nearest first. The unusual ones crop twice or
/// shift.
std::vector<AxisMap> mapsNear(const AxisEstimate& estimate, const Resampling& how, bool withUnusual);
/// Other maps that crop twice, and put the dump's lines nearest to where this one does.
std::vector<AxisMap> doubleCropsLike(const AxisMap& map, const Resampling& how);

}  // namespace tl
