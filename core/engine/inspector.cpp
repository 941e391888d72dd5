#include "core/engine/inspector.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/tensor/errors.h"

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

double shareAtLimits(const Statistics& values) {
    return static_cast<double>(values.atLimits) /
           static_cast<double>(std::max<std::int64_t>(1, values.count));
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

Summary Inspector::summary(const Result& result) {
    return remembered(summaries_, result.key,
                      [&] { return device_->summarize(*result.tensor, result.tensor->desc().whole()); });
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
    case RangeMode::Automatic: std::ranges::fill(ranges, rangeOf(colorTotal(summary(result), desc))); break;
    case RangeMode::PerChannel:
        std::ranges::transform(summary(result).channels, ranges.begin(), rangeOf);
        break;
    case RangeMode::Percentile: std::ranges::fill(ranges, percentileRange(result)); break;
    case RangeMode::Manual: std::ranges::fill(ranges, settings.manualRange); break;
    }
    if (Mosaic(desc, settings).showsAlpha()) {
        // Floats may hold the opacity of an integer image, unscaled.
        ranges.back() = {0, isFloat(desc.dtype) ? std::max(1.0, summary(result).channels.back().max)
                                                : nominalRange(desc.dtype).high};
    }
    return ranges;
}

View Inspector::view(const Result& result, const ViewSettings& settings, const Viewport& viewport) {
    return {Mosaic(result.tensor->desc(), settings), viewport, displayRanges(result, settings),
            settings.colormap};
}

Tensor Inspector::asShown(const Result& result, const ViewSettings& settings) {
    const Mosaic mosaic(result.tensor->desc(), settings);
    if (std::max(mosaic.width(), mosaic.height()) > std::numeric_limits<int>::max()) {
        throw UserError(
            fmt::format("a picture of {}×{} is too large to draw", mosaic.height(), mosaic.width()));
    }
    const Tensor picture = device_->render(
        *result.tensor,
        view(result, settings, {static_cast<int>(mosaic.width()), static_cast<int>(mosaic.height())}));
    Region kept = picture.desc().whole();
    kept.size.c = mosaic.showsAlpha() ? 4 : 3;
    return picture.cropped(kept);
}

std::vector<std::string> Inspector::warnings(const ChainStep& step, const Result& input,
                                             const Result& output) {
    constexpr double kNoticeableShare = 0.02;
    std::vector<std::string> all;
    std::ranges::transform(step.notes, std::back_inserter(all), &Note::text);
    if (step.state != StepState::Ready || !input.tensor || !output.tensor) {
        return all;
    }
    if (!output.warning.empty()) {
        all.push_back(output.warning);
    }
    std::ranges::move(step.computation->warningsFor(summary(input)), std::back_inserter(all));
    const TensorDesc& desc = output.tensor->desc();
    const double before = shareAtLimits(colorTotal(summary(input), input.tensor->desc()));
    const double after = shareAtLimits(colorTotal(summary(output), desc));
    if (after - before > kNoticeableShare) {
        all.push_back(fmt::format("{:.0f}% of the values are at the limits of {}, and may be clipped",
                                  100 * after, nameOf(desc.dtype)));
    }
    const auto nonFinite = [this](const Result& result) {
        const Statistics total = summary(result).total();
        return total.nans + total.infinities;
    };
    if (nonFinite(input) == 0 && nonFinite(output) > 0) {
        all.push_back(fmt::format("{} values overflowed {}", nonFinite(output), nameOf(desc.dtype)));
    }
    return all;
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
