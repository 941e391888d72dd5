#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/histogram/level_plan.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kLowPercentile{.key = "low",
                               .label = "Low",
                               .help = "The percentile that becomes black. What lies below it is clipped.",
                               .fallback = 1.0,
                               .limits = {0, 100},
                               .slider = Interval{0, 20}};
const Parameter kHighPercentile{.key = "high",
                                .label = "High",
                                .help = "The percentile that becomes white. What lies above it is clipped.",
                                .fallback = 99.0,
                                .limits = {0, 100},
                                .slider = Interval{80, 100}};
const Parameter kPerChannel{.key = "per_channel",
                            .label = "Per channel",
                            .help = "Give each colour its own percentiles, which also removes a colour cast.",
                            .kind = ParameterKind::Flag,
                            .fallback = false,
                            .onlyIf = [](const Arguments& args) { return args.input().colorChannels() > 1; }};

/// Each percentile lies between two values, as in NumPy.
constexpr int kNeighbours = 4;
using Neighbours = std::array<double, kNeighbours>;

struct Percentiles {
    Interval shares;
    /// How many planes share their percentiles.
    std::size_t joined = 1;

    double positionOf(int neighbour, std::uint64_t count) const {
        return (neighbour < 2 ? shares.low : shares.high) * static_cast<double>(count - 1);
    }
    std::uint64_t rankOf(int neighbour, std::uint64_t count) const {
        return std::min(count - 1, static_cast<std::uint64_t>(positionOf(neighbour, count)) + neighbour % 2);
    }

    Interval between(const Neighbours& values, std::uint64_t count) const {
        const auto at = [&](int first) {
            return std::lerp(values.at(first), values.at(first + 1), std::fmod(positionOf(first, count), 1));
        };
        return count == 0 ? Interval() : Interval{at(0), at(2)};
    }
};

/// A bin of a histogram, and a rank among its own values.
struct PlaceInBins {
    std::uint32_t bin = 0;
    std::uint32_t rank = 0;
};

/// The sum of the histograms of the planes that share percentiles with `plane`.
class JoinedCounts {
public:
    /// Each plane has `cells` histograms of `size` bins in `all`.
    JoinedCounts(Counts all, std::size_t size, std::size_t plane, std::size_t joined, std::size_t cell = 0,
                 std::size_t cells = 1)
        : counts_(size) {
        for (std::size_t i = plane / joined * joined; i < (plane / joined + 1) * joined; ++i) {
            std::ranges::transform(counts_, all.subspan((i * cells + cell) * size, size), counts_.begin(),
                                   std::plus());
        }
        std::partial_sum(counts_.begin(), counts_.end(), counts_.begin());
    }

    std::uint64_t total() const { return counts_.back(); }

    PlaceInBins placeOf(std::uint64_t rank) const {
        const std::size_t bin = std::min<std::size_t>(
            std::ranges::upper_bound(counts_, rank) - counts_.begin(), counts_.size() - 1);
        return {static_cast<std::uint32_t>(bin),
                static_cast<std::uint32_t>(rank - (bin > 0 ? counts_[bin - 1] : 0))};
    }

private:
    /// Up to and with each bin.
    std::vector<std::uint64_t> counts_;
};

std::string stretchFinding(const TensorDesc& input, const Percentiles& wanted,
                           const std::function<Interval(std::int64_t)>& spanOf) {
    TensorDesc named = input;
    named.size.c = wanted.joined > 1 ? named.size.c - named.colorChannels() + 1 : named.size.c;
    return findingOf(named, "stretched from", [&](std::int64_t c) {
        return fmt::format("{:.6g} to {:.6g}", spanOf(c).low, spanOf(c).high);
    });
}

class Stretch final : public LevelComputation {
public:
    Stretch(const TensorDesc& input, const Percentiles& wanted) : LevelComputation(input), wanted_(wanted) {}

    std::int64_t scratchBytes(const Region& in, const Region& /*out*/) const override {
        return bytesFor(in, 1 + kNeighbours);
    }

    std::string finding(const TileReader& in, const Region& out) const override {
        return stretchFinding(input(), wanted_,
                              [&](std::int64_t c) { return *spanIn(in, {out.origin.n, c}); });
    }

    /// The values are found exactly by their keys. Those of f32 take two rounds, one for each half.
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        LevelPlan plan(*this, schedule, in, out);
        const std::size_t places = plan.addBuffer(kNeighbours * sizeof(PlaceInBins));
        std::vector<std::size_t> counts{plan.count(Binning::HighKey, wholePlane(), places)};
        const auto size = static_cast<std::size_t>(levelCount());
        if (input().dtype == DType::F32) {
            plan.thenOnHost(
                {counts, places, [size, wanted = wanted_](const HostInputs& from, std::span<std::byte> to) {
                     const std::span found = viewAs<PlaceInBins>(to);
                     for (std::size_t plane = 0; plane < found.size() / kNeighbours; ++plane) {
                         const JoinedCounts high(viewAs<std::uint32_t>(from[0]), size, plane, wanted.joined);
                         for (int i = 0; i < kNeighbours; ++i) {
                             found[plane * kNeighbours + i] = high.placeOf(wanted.rankOf(i, high.total()));
                         }
                     }
                     return std::string();
                 }});
            counts.push_back(
                plan.count(Binning::LowKey, {wholePlane().size, {1, kNeighbours}, true}, places));
        }
        const std::size_t scales = plan.addBuffer(sizeof(LevelScale));
        plan.thenOnHost(
            {counts, scales,
             [size, wanted = wanted_, desc = input()](const HostInputs& from, std::span<std::byte> to) {
                 std::vector<Interval> spans;
                 for (LevelScale& scale : viewAs<LevelScale>(to)) {
                     const std::size_t plane = spans.size();
                     spans.push_back(plane % wanted.joined > 0
                                         ? Interval(spans.back())
                                         : spanOfCounts(from, size, plane, wanted, desc.dtype));
                     scale = LevelScale::over(spans.back(), 1);
                 }
                 return stretchFinding(desc, wanted, [&](std::int64_t c) { return spans[c]; });
             }});
        return plan.map(Mapping::Stretch, scales, scales);
    }

private:
    static Interval spanOfCounts(const HostInputs& counts, std::size_t size, std::size_t plane,
                                 const Percentiles& wanted, DType type) {
        const JoinedCounts high(viewAs<std::uint32_t>(counts[0]), size, plane, wanted.joined);
        Neighbours values{};
        for (int i = 0; i < kNeighbours && high.total() > 0; ++i) {
            auto [key, rank] = high.placeOf(wanted.rankOf(i, high.total()));
            if (counts.size() > 1) {
                key = key << 16U | JoinedCounts(viewAs<std::uint32_t>(counts[1]), size, plane, wanted.joined,
                                                i, kNeighbours)
                                       .placeOf(rank)
                                       .bin;
            }
            values.at(i) = valueOfKey(type, key);
        }
        return wanted.between(values, high.total());
    }

    std::shared_ptr<const Interval> spanIn(const TileReader& in, const Dims& at) const {
        const auto joined = static_cast<std::int64_t>(wanted_.joined);
        const std::int64_t first = at.c / joined * joined;
        return ofPlane(in, {at.n, first}, [&] {
            std::vector<double> all;
            for (std::int64_t c = first; c < first + joined; ++c) {
                std::ranges::copy(finiteValuesOf(in, {at.n, c}), std::back_inserter(all));
            }
            Neighbours values{};
            for (int i = 0; i < kNeighbours && !all.empty(); ++i) {
                const auto place = all.begin() + static_cast<std::ptrdiff_t>(wanted_.rankOf(i, all.size()));
                std::ranges::nth_element(all, place);
                values.at(i) = *place;
            }
            return wanted_.between(values, all.size());
        });
    }

    double mapped(const TileReader& in, const Dims& at) const override {
        const float share = LevelScale::over(*spanIn(in, at), 1).shareOf(in(at), 1);
        return isFloat(input().dtype) ? share : valueAtLevel(share * static_cast<float>(levelCount() - 1));
    }

    Percentiles wanted_;
};

std::shared_ptr<const Computation> prepareStretch(const Arguments& args) {
    const Interval shares{args.number(kLowPercentile) / 100, args.number(kHighPercentile) / 100};
    if (shares.width() <= 0) {
        throw UserError("low must be below high");
    }
    return std::make_shared<Stretch>(
        args.input(), Percentiles{shares, static_cast<std::size_t>(
                                              args.flag(kPerChannel) ? 1 : args.input().colorChannels())});
}

}  // namespace

const Operation& operations::stretch() {
    static const Operation operation{
        .name = "stretch",
        .title = "Stretch",
        .help = "Takes two percentiles of each image to black and white.",
        .keywords = "auto contrast levels percentile autocontrast minmax normalise",
        .parameters = {&kLowPercentile, &kHighPercentile, &kPerChannel},
        .presets = {{"full",
                     "From the least value to the largest, with nothing clipped.",
                     {{"low", 0.0}, {"high", 100.0}}},
                    {"gentle", "Clips only outliers.", {{"low", 0.1}, {"high", 99.9}}}},
        .prepare = prepareStretch};
    return operation;
}

}  // namespace tl
