#include "core/engine/interactive/inspector.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/engine/faults.h"
#include "core/ops/computation_kinds.h"
#include "core/ops/fusion/broadcast.h"
#include "core/ops/fusion/elementwise.h"
#include "core/ops/fusion/fault_count.h"

namespace tl {
namespace {

template <class Known, class Compute>
Known remembered(std::map<Digest, Known>& known, const Digest& key, Compute compute) {
    constexpr std::size_t kMostRemembered = 512;
    if (const auto found = known.find(key); found != known.end()) {
        return found->second;
    }
    if (known.size() >= kMostRemembered) {
        known.clear();
    }
    return known.emplace(key, compute()).first->second;
}

/// A constant tensor has no range of its own, so it is shown against zero.
Interval rangeOf(const Statistics& values) {
    if (values.count == 0 || (values.min == 0 && values.max == 0)) {
        return {0, 1};
    }
    return values.min < values.max ? Interval{values.min, values.max}
                                   : Interval{std::min(0.0, values.min), std::max(0.0, values.max)};
}

Statistics colorTotal(Summary summary, const TensorDesc& desc) {
    summary.channels.resize(std::max<std::int64_t>(1, desc.colorChannels()));
    return summary.total();
}

/// Whether some of a per-element step's inputs fail one of its checks.
bool failsChecks(const ElementwiseComputation& step, const Summary& input) {
    return std::ranges::any_of(step.checks(), [&](const InputCheck& check) {
        for (std::int64_t c = 0; c < step.output().size.c; ++c) {
            const Statistics& values = input.channels[c % input.channels.size()];
            if ((values.count > 0 && (check.isFaulty(values.min, c) || check.isFaulty(values.max, c))) ||
                (values.nans > 0 && check.isFaulty(NAN, c)) ||
                (values.infinities > 0 && check.isFaulty(HUGE_VAL, c))) {
                return true;
            }
        }
        return false;
    });
}

/// The bin in which the count of values, from the lowest up, reaches `wanted`.
Interval binAt(const Histogram& histogram, std::int64_t channels, double wanted) {
    const double width = histogram.range.width() / Histogram::kBins;
    double seen = 0;
    int bin = 0;
    for (; bin < Histogram::kBins - 1; ++bin) {
        for (std::int64_t c = 0; c < channels; ++c) {
            seen += static_cast<double>(histogram.channels[c][bin]);
        }
        if (seen >= wanted) {
            break;
        }
    }
    return {histogram.range.low + bin * width, histogram.range.low + (bin + 1) * width};
}

}  // namespace

TensorDesc shownDesc(const TensorDesc& desc, const ViewSettings& settings) {
    const Mosaic mosaic(desc, settings);
    const bool keepsProfile = !desc.profile.isEmpty() && settings.gamma == 1 &&
                              mosaic.colorChannels() == desc.colorChannels() &&
                              (desc.colorChannels() == 3 || settings.colormap == Colormap::Gray);
    const std::int64_t colors = keepsProfile ? desc.colorChannels() : 3;
    return {DType::U8,
            Layout::parse("hwc"),
            {1, colors + (mosaic.showsAlpha() ? 1 : 0), mosaic.height(), mosaic.width()},
            mosaic.showsAlpha() ? desc.alpha : Alpha::Unstated,
            keepsProfile ? desc.profile : ColorProfile()};
}

Summary Inspector::summary(const Result& result) {
    return remembered(summaries_, result.key,
                      [&] { return device_->summarize(*result.tensor, result.tensor->desc().whole()); });
}

void Inspector::forecast(const Chain& chain, int node, const SummaryForecast::ResultAt& resultAt) {
    const Digest& key = resultAt(node)->key;
    if (summaries_.contains(key) || forecasts_.contains(key)) {
        return;
    }
    if (const std::optional<Summary> expected = forecast_.of(*device_, chain, node, resultAt)) {
        forecasts_ = {{key, *expected}};
    }
}

Summary Inspector::summaryForRanges(const Result& result) {
    const bool isForecast = forecasts_.contains(result.key) && !summaries_.contains(result.key);
    return isForecast ? forecasts_.at(result.key) : summary(result);
}

Interval Inspector::percentileRange(const Result& result) {
    return remembered(percentiles_, result.key, [&] {
        const TensorDesc& desc = result.tensor->desc();
        const Statistics total = colorTotal(summary(result), desc);
        // A few outliers can leave all other values in one bin, so look closer until the range holds still.
        constexpr int kMostPasses = 6;
        Interval range = rangeOf(total);
        for (int pass = 0; pass < kMostPasses && total.min < total.max; ++pass) {
            const Histogram counts = device_->histogram(*result.tensor, desc.whole(), range);
            const auto count = static_cast<double>(total.count);
            const Interval closer{binAt(counts, desc.colorChannels(), 0.01 * count).low,
                                  binAt(counts, desc.colorChannels(), 0.99 * count).high};
            if (static_cast<float>(closer.low) >= static_cast<float>(closer.high)) {
                break;
            }
            if (std::exchange(range, closer).width() < 2 * closer.width()) {
                break;
            }
        }
        return range;
    });
}

std::vector<Interval> Inspector::displayRanges(const Result& result, const ViewSettings& settings) {
    const TensorDesc& desc = result.tensor->desc();
    std::vector<Interval> ranges(desc.size.c, nominalRange(desc.dtype));
    switch (settings.range) {
    case RangeMode::Type: break;
    case RangeMode::Default:
        if (desc.dtype == DType::U8) {
            break;
        }
        [[fallthrough]];
    case RangeMode::Automatic:
        std::ranges::fill(ranges, rangeOf(colorTotal(summaryForRanges(result), desc)));
        break;
    case RangeMode::PerChannel:
        std::ranges::transform(summaryForRanges(result).channels, ranges.begin(), rangeOf);
        break;
    case RangeMode::Percentile: std::ranges::fill(ranges, percentileRange(result)); break;
    case RangeMode::Manual: std::ranges::fill(ranges, settings.manualRange); break;
    }
    if (Mosaic(desc, settings).showsAlpha()) {
        // Floats may hold the opacity of an integer image, unscaled.
        ranges.back() = {0, isFloat(desc.dtype) ? std::max(1.0, summaryForRanges(result).channels.back().max)
                                                : nominalRange(desc.dtype).high};
    }
    return ranges;
}

View Inspector::view(const Result& result, const ViewSettings& settings, const Viewport& viewport) {
    return {Mosaic(result.tensor->desc(), settings),
            viewport,
            displayRanges(result, settings),
            settings.colormap,
            settings.exposure,
            settings.gamma};
}

Tensor Inspector::asShown(const Result& result, const ViewSettings& settings) {
    result.tensor->desc().requireKnownLayout("the picture");
    const Mosaic mosaic(result.tensor->desc(), settings);
    if (std::max(mosaic.width(), mosaic.height()) > std::numeric_limits<int>::max()) {
        throw UserError(
            fmt::format("a picture of {}×{} is too large to draw", mosaic.height(), mosaic.width()));
    }
    const Tensor picture = device_->render(
        *result.tensor,
        view(result, settings, {static_cast<int>(mosaic.width()), static_cast<int>(mosaic.height())}));
    // Of red, green, blue and alpha, a gray picture needs only the last two.
    const TensorDesc shown = shownDesc(result.tensor->desc(), settings);
    return picture.cropped({{.c = 3 - shown.colorChannels()}, shown.size}).reinterpreted(shown);
}

std::vector<Note> Inspector::notes(Engine& engine, const ChainStep& step, const std::vector<Result>& inputs,
                                   const Result& output) {
    std::vector<Note> all = step.notes;
    if (step.state != StepState::Ready || !output.tensor) {
        return all;
    }
    if (!output.warning.empty()) {
        all.push_back(step.note(NoteKind::Range, output.warning));
    }
    const FaultCounts faults =
        remembered(faults_, output.key, [&] { return faultsOf(engine, step, inputs, output); });
    std::ranges::move(faultNotes(step, faults), std::back_inserter(all));
    return all;
}

FaultCounts Inspector::faultsOf(Engine& engine, const ChainStep& step, const std::vector<Result>& inputs,
                                const Result& output) {
    const Computation& computation = *step.computation;
    if (!mayHaveFaults(computation)) {
        return {};
    }
    DeviceInputs tensors(inputs.size());
    std::ranges::transform(inputs, tensors.begin(), &Result::tensor);
    const Statistics made = summary(output).total();
    if (!countsInKernel(computation)) {
        return overflowsOf(*device_, Job::whole(Stage::of(step)), tensors, *output.tensor,
                           made.nans + made.infinities);
    }
    const Statistics given = summary(inputs.front()).total();
    bool isAtRisk = made.atLimits + given.nans + given.infinities > 0;
    if (const auto* perElement = as<ElementwiseComputation>(computation)) {
        isAtRisk = failsChecks(*perElement, summary(inputs.front()));
    } else if (is<BroadcastComputation>(computation)) {
        // A formula can make NaN of any values, and an integer does not show it.
        isAtRisk = !isFloat(computation.output().dtype) || made.nans + made.infinities > 0;
    }
    if (!isAtRisk) {
        return {};
    }
    return engine.runAlone(step, device_->valuesOf(tensors), {.countsFaults = true})
        .times.stages.front()
        .faults.front();
}

std::optional<Dims> Inspector::nextNonFinite(const Result& result, const std::optional<Dims>& after) {
    const Statistics total = summary(result).total();
    if (total.nans + total.infinities == 0) {
        return std::nullopt;
    }
    const TensorDesc& desc = result.tensor->desc();
    const Tensor values = device_->valuesOf(*result.tensor);
    const std::int64_t first = after && desc.whole().contains(*after) ? after->dot(desc.strides()) + 1 : 0;
    for (std::int64_t i = first; i < first + desc.elementCount(); ++i) {
        if (!std::isfinite(values.at(i % desc.elementCount()))) {
            return desc.positionOf(i % desc.elementCount());
        }
    }
    return std::nullopt;
}

}  // namespace tl
