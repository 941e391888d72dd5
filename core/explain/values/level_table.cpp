#include "core/explain/values/level_table.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/explain/common/tones.h"
#include "core/explain/values/tone_stages.h"
#include "core/tensor/summary.h"

namespace tl {
namespace {

constexpr int kLevels = 256;

/// The dump's value at each level, from the medians of the samples that are nearest to it.
std::vector<double> columnOf(const Plane& ours, const Plane& dumped, const Interval& domain) {
    std::vector<std::vector<float>> places(kLevels);
    std::vector<std::vector<float>> values(kLevels);
    for (std::size_t i = 0; i < ours.values.size(); ++i) {
        const double place = (ours.values[i] - domain.low) / domain.width() * (kLevels - 1);
        if (isKnown(dumped.values[i]) && place >= 0 && place <= kLevels - 1) {
            places[std::lround(place)].push_back(static_cast<float>(place));
            values[std::lround(place)].push_back(dumped.values[i]);
        }
    }
    std::vector<std::pair<double, double>> points;
    for (int level = 0; level < kLevels; ++level) {
        if (!places[level].empty()) {
            points.emplace_back(quantileOf(places[level], 0.5), quantileOf(values[level], 0.5));
        }
    }
    std::vector<double> column(kLevels, points.empty() ? 0 : points.front().second);
    for (int level = 0; level < kLevels && points.size() > 1; ++level) {
        const auto next = std::upper_bound(points.begin() + 1, points.end() - 1,
                                           std::pair<double, double>(level, HUGE_VAL));
        const auto [first, low] = *(next - 1);
        column[level] =
            std::lerp(low, next->second, std::clamp((level - first) / (next->first - first), 0.0, 1.0));
    }
    return column;
}

/// The channel of ours that a channel of the dump is most nearly a function of.
int sourceChannelOf(const Picture& ours, std::size_t channel, const Plane& dumped) {
    const Tones tones(dumped);
    int best = static_cast<int>(std::min(channel, ours.size() - 1));
    double least = 0.9 * tones.unexplainedIn(ours[best]);
    for (int c = 0; c < std::ssize(ours); ++c) {
        const double unexplained = tones.unexplainedIn(ours[c]);
        best = unexplained < least ? c : best;
        least = std::min(least, unexplained);
    }
    return best;
}

}  // namespace

Findings levelTable(const ValueSamples& samples, const Tensor& values, DType dumpType,
                    const std::optional<Normalization>& given, const std::string& likeness) {
    const TensorDesc& desc = values.desc();
    const std::size_t channels = samples.dumped().size();
    // With fewer samples, a table would only copy them.
    if (desc.size.w < 4L * kLevels || std::max<std::size_t>(channels, desc.size.c) > 4 ||
        (desc.dtype != DType::U8 && !isFloat(desc.dtype))) {
        return {};
    }
    const Statistics own = summarize(values, desc.whole()).total();
    const Interval domain = isFloat(desc.dtype) ? Interval{own.min, own.max} : nominalRange(desc.dtype);
    const bool keepsConstants =
        given && given->suits(channels) && isFloat(dumpType) && given->lineOf(0).slope != 0;
    const Picture ours = pictureOf(values);
    std::vector<ChannelLine> sources;
    NumberArray table{{kLevels, static_cast<std::int64_t>(channels)},
                      std::vector<double>(kLevels * channels)};
    for (std::size_t c = 0; c < channels; ++c) {
        sources.push_back({sourceChannelOf(ours, c, samples.dumped()[c])});
        const ChannelLine line = keepsConstants ? given->lineOf(c) : ChannelLine();
        const std::vector<double> column = columnOf(ours[sources[c].from], samples.dumped()[c], domain);
        for (std::size_t level = 0; level < kLevels; ++level) {
            table.values[level * channels + c] = roundToDigits((column[level] - line.offset) / line.slope, 8);
        }
    }
    if (!(domain.width() > 0) ||
        !std::ranges::all_of(table.values, [](double value) { return std::isfinite(value); })) {
        return {};
    }
    Finding lookup = Finding::of("map each level through a measured table" +
                                     (likeness.empty() ? "" : ", which is close to this: " + likeness),
                                 {fmt::format("lut to={}", nameOf(keepsConstants ? DType::F32 : dumpType))});
    lookup.steps[0].set("table", Asset::of(table));
    if (isFloat(desc.dtype)) {
        lookup.steps[0].set("domain", std::vector{domain.low, domain.high});
        lookup.steps[0].set("outside", "clamp");
    }
    Findings findings = channelSelection(sources, desc.size.c) + Findings{lookup};
    if (keepsConstants) {
        findings.push_back(given->finding(DType::F32, fmt::format("give {}", nameOf(dumpType)),
                                          fmt::format("to={}", nameOf(dumpType)), given));
    }
    return findings;
}

}  // namespace tl
