#pragma once

#include <map>

#include "core/engine/engine.h"
#include "core/engine/interactive/summary_forecast.h"
#include "core/ops/view/view.h"

namespace tl {

/// u8 RGB, with alpha where the tensor shows it. It keeps the profile of colours that are shown as they are,
/// and stays gray for a gray one.
TensorDesc shownDesc(const TensorDesc& desc, const ViewSettings& settings);

/// Looks at results on their device, and remembers the statistics of recent ones by their keys.
class Inspector {
public:
    explicit Inspector(Device& device) : device_(&device) {}

    Summary summary(const Result& result);
    /// Where it can, this forecasts the summary of a node's result. That serves for its display ranges until
    /// the result's own has been measured.
    void forecast(const Chain& chain, int node, const SummaryForecast::ResultAt& resultAt);
    /// The values that each channel shows as black and as white.
    std::vector<Interval> displayRanges(const Result& result, const ViewSettings& settings);
    /// What to pass to Device::render.
    View view(const Result& result, const ViewSettings& settings, const Viewport& viewport);
    /// The viewer's rendering of the whole tensor at 1:1, as `shownDesc` describes it. Throws UserError.
    Tensor asShown(const Result& result, const ViewSettings& settings);

    /// The notes that `run` gives for a step. Where its values suggest faults, the engine runs it again to
    /// count them, so that the time on show is that of the plain kernel.
    std::vector<Note> notes(Engine& engine, const ChainStep& step, const std::vector<Result>& inputs,
                            const Result& output);
    /// The first NaN or infinity after `after` in memory order, starting over at the end.
    std::optional<Dims> nextNonFinite(const Result& result, const std::optional<Dims>& after);

private:
    Summary summaryForRanges(const Result& result);
    Interval percentileRange(const Result& result);
    FaultCounts faultsOf(Engine& engine, const ChainStep& step, const std::vector<Result>& inputs,
                         const Result& output);

    Device* device_;
    std::map<Digest, Summary> summaries_;
    SummaryForecast forecast_;
    /// It has the last result that was forecast, if any.
    std::map<Digest, Summary> forecasts_;
    std::map<Digest, Interval> percentiles_;
    std::map<Digest, FaultCounts> faults_;
};

}  // namespace tl
