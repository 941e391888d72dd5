#pragma once

#include <map>

#include "core/engine/engine.h"
#include "core/ops/view/view.h"

namespace tl {

/// Looks at results on their device, and remembers the statistics of recent ones by their keys.
class Inspector {
public:
    explicit Inspector(Device& device) : device_(&device) {}

    Summary summary(const Result& result);
    /// The values that each channel shows as black and as white.
    std::vector<Interval> displayRanges(const Result& result, const ViewSettings& settings);
    /// What to pass to Device::render.
    View view(const Result& result, const ViewSettings& settings, const Viewport& viewport);
    /// The viewer's rendering of the whole tensor at 1:1: u8 RGB, with alpha where the tensor shows it.
    Tensor asShown(const Result& result, const ViewSettings& settings);

    /// Likely mistakes of a step that has run: its own warnings, and those that the values suggest.
    std::vector<std::string> warnings(const ChainStep& step, const Result& input, const Result& output);
    /// The first NaN or infinity after `after` in memory order, starting over at the end.
    std::optional<Dims> nextNonFinite(const Result& result, const std::optional<Dims>& after);

private:
    Interval percentileRange(const Result& result);

    Device* device_;
    std::map<Digest, Summary> summaries_;
    std::map<Digest, Interval> percentiles_;
};

}  // namespace tl
