#pragma once

#include "core/ops/common/colormap.h"
#include "core/tensor/tensor_desc.h"

namespace tl {

/// `Automatic` is colour for up to four channels and a grid for more.
enum class ChannelMode { Automatic, Color, Single, Grid };
enum class BatchMode { Grid, Single };
/// `Default` is the type's range for u8 and the values' range otherwise. `Percentile` is 1% to 99%.
enum class RangeMode { Default, Type, Automatic, PerChannel, Percentile, Manual };

/// How a tensor is shown. It never changes the values.
struct ViewSettings {
    ChannelMode channels = ChannelMode::Automatic;
    /// For `Single`; past the last one means the last one. So does `image`.
    int channel = 0;
    BatchMode batch = BatchMode::Grid;
    int image = 0;
    RangeMode range = RangeMode::Default;
    Interval manualRange;
    /// For cells that show one channel.
    Colormap colormap = Colormap::Gray;
    /// In stops, above the range's black.
    double exposure = 0;
    /// Above 1 brightens the mid-tones.
    double gamma = 1;

    bool operator==(const ViewSettings&) const = default;
};

}  // namespace tl
