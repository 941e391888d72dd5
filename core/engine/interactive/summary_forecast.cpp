#include "core/engine/interactive/summary_forecast.h"

#include <cmath>
#include <ranges>
#include <utility>

#include "core/ops/fusion/elementwise.h"

namespace tl {
namespace {

/// Per-element steps that each read the one before, from the last back to the first.
struct RunFromBytes {
    std::vector<const ElementwiseComputation*> steps;
    /// The node that the first reads, which is u8.
    int source = 0;
};

/// The longest that ends at `node`. It may have no steps.
RunFromBytes runTo(const Chain& chain, int node) {
    RunFromBytes longest;
    RunFromBytes run{.source = chain.producerOf(node)};
    while (run.source > 0) {
        const ChainStep& step = chain.steps[run.source - 1];
        const auto* perElement = dynamic_cast<const ElementwiseComputation*>(step.computation.get());
        if (perElement == nullptr) {
            break;
        }
        run.steps.push_back(perElement);
        run.source = step.inputs.front();
        if (perElement->input().dtype == DType::U8) {
            longest = run;
        }
    }
    return longest;
}

/// Of `count` equal values.
Statistics statisticsOf(double value, std::int64_t count, DType type) {
    if (!std::isfinite(value)) {
        return {.nans = std::isnan(value) ? count : 0, .infinities = std::isnan(value) ? 0 : count};
    }
    const bool isAtLimit = !isFloat(type) && (value == limitsOf(type).low || value == limitsOf(type).high);
    return {.count = count, .min = value, .max = value, .mean = value, .atLimits = isAtLimit ? count : 0};
}

}  // namespace

std::optional<Summary> SummaryForecast::of(Device& device, const Chain& chain, int node,
                                           const ResultAt& resultAt) {
    constexpr std::int64_t kMostChannels = 16;
    const auto [steps, source] = runTo(chain, node);
    const Result* bytes = resultAt(source);
    if (steps.empty() || bytes == nullptr || steps.front()->output().size.c > kMostChannels) {
        return std::nullopt;
    }
    if (std::exchange(bytesKey_, bytes->key) != bytes->key) {
        counts_.reset();
        return std::nullopt;
    }
    if (!counts_) {
        counts_ = device.histogram(*bytes->tensor, bytes->tensor->desc().whole(), {0, Histogram::kBins});
    }
    const TensorDesc& output = steps.front()->output();
    Summary summary{std::vector<Statistics>(output.size.c)};
    for (std::int64_t channel = 0; channel < output.size.c; ++channel) {
        // A step may spread one channel over several.
        const auto& counts = counts_->channels[channel % counts_->channels.size()];
        for (int level = 0; level < Histogram::kBins; ++level) {
            double value = level;
            for (const ElementwiseComputation* step : steps | std::views::reverse) {
                value = roundTo(step->output().dtype, step->apply(value, channel % step->output().size.c));
            }
            summary.channels[channel].merge(statisticsOf(value, counts[level], output.dtype));
        }
    }
    return summary;
}

}  // namespace tl
