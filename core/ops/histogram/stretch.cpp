#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/histogram/level_plan.h"
#include "core/ops/histogram/levels_onnx.h"
#include "core/ops/operation_list.h"
#include "kernels/host/histograms.h"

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
            return values.at(first) +
                   (values.at(first + 1) - values.at(first)) * std::fmod(positionOf(first, count), 1);
        };
        return count == 0 ? Interval() : Interval{at(0), at(2)};
    }
};

std::string stretchFinding(const TensorDesc& input, const Percentiles& wanted,
                           const std::function<Interval(std::int64_t)>& spanOf) {
    TensorDesc named = input;
    named.size.c = wanted.joined > 1 ? named.size.c - named.colorChannels() + 1 : named.size.c;
    return findingOf(named, "stretched from", [&](std::int64_t c) {
        const Interval span = spanOf(c);
        return fmt::format("{:.6g} to {:.6g}", span.low, span.high);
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
        const DType type = input().dtype;
        const PercentileSearch search{wanted_.shares.low,
                                      wanted_.shares.high,
                                      static_cast<int>(wanted_.joined),
                                      levelCount(),
                                      isFloat(type) ? 8 * sizeOf(type) : 0,
                                      nominalRange(type).low};
        const std::string searchInC =
            fmt::format("(struct PercentileSearch){{{}, {}, {}, {}, {}, {}}}", search.low, search.high,
                        search.joined, search.levels, search.float_bits, search.lowest);
        const auto planes = static_cast<int>(plan.planes());
        const std::size_t places = plan.addBuffer(sizeof(std::uint32_t) * 2 * kNeighbours);
        std::vector<std::size_t> counts{plan.count(Binning::HighKey, wholePlane(), places)};
        if (type == DType::F32) {
            plan.thenOnHost({counts, places,
                             [=](const HostInputs& from, std::span<std::byte> to) {
                                 find_high_keys(search, viewAs<std::uint32_t>(from[0]).data(), planes,
                                                viewAs<std::uint32_t>(to).data());
                                 return std::string();
                             },
                             fmt::format("find_high_keys({}, from[0], {}, to)", searchInC, planes)});
            counts.push_back(
                plan.count(Binning::LowKey, {wholePlane().size, {1, kNeighbours}, true}, places));
        }
        const std::size_t scales = plan.addBuffer(sizeof(LevelScale));
        plan.thenOnHost(
            {counts, scales,
             [=, wanted = wanted_, desc = input()](const HostInputs& from, std::span<std::byte> to) {
                 const std::uint32_t* high = viewAs<std::uint32_t>(from[0]).data();
                 const std::uint32_t* low = from.size() > 1 ? viewAs<std::uint32_t>(from[1]).data() : nullptr;
                 find_stretches(search, high, low, planes, viewAs<float>(to).data());
                 return stretchFinding(desc, wanted, [&](std::int64_t c) {
                     std::array<double, 2> span{};
                     find_percentiles(search, high, low, static_cast<int>(c), span.data());
                     return Interval{span[0], span[1]};
                 });
             },
             fmt::format("find_stretches({}, from[0], {}, {}, to)", searchInC,
                         counts.size() > 1 ? "from[1]" : "NULL", planes)});
        return plan.map(Mapping::Stretch, scales, scales);
    }

private:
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

    OnnxValue mappedInOnnx(const OnnxValue& colors) const override {
        const Dims& size = input().size;
        const std::int64_t count = size.h * size.w * static_cast<std::int64_t>(wanted_.joined);
        const OnnxValue sorted = colors.reshaped({size.n, -1, 1, count}).smallest(count);
        const auto valueOf = [&](int neighbour) {
            const auto rank = static_cast<std::int64_t>(wanted_.rankOf(neighbour, count));
            return sorted.sliced(placeOf(Axis::W), rank, rank + 1).as(StoredType::F64);
        };
        const auto percentile = [&](int first) {
            return valueOf(first) +
                   (valueOf(first + 1) - valueOf(first)) * std::fmod(wanted_.positionOf(first, count), 1);
        };
        const OnnxValue share = OnnxScale::over(percentile(0), percentile(2), 1).shareOf(colors, 1);
        return isFloat(input().dtype) ? share : valuesAtLevels(*this, share * (levelCount() - 1));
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
