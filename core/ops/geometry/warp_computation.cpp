#include <cmath>

#include "core/ops/common/kernel_sources.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/geometry/warp.h"

namespace tl {
namespace {

/// As in warp.cl.
struct Split {
    float high = 0;
    float low = 0;
};

class Warp final : public Computation {
public:
    Warp(const TensorDesc& input, const TensorDesc& output, const WarpSettings& settings)
        : Computation(input, output),
          settings_(settings),
          map_(settings.toInput),
          taps_(1 << static_cast<int>(settings.method)) {
        // The nearest sample is the one at or before the position plus a half. A little more decides ties
        // upward.
        const double shift = taps_ == 1 ? 0.5 + 0x1p-20 : 0;
        for (std::size_t axis = 0; axis < grids_.size(); ++axis) {
            std::array<double, 3>& row = map_.rows[axis];
            for (std::size_t i = 0; axis < 2 && i < row.size(); ++i) {
                row[i] += shift * map_.rows[2][i];
            }
            const double largest = std::abs(row[0]) * static_cast<double>(output.size.w + 8) +
                                   std::abs(row[1]) * static_cast<double>(output.size.h) + std::abs(row[2]);
            grids_[axis] = std::exp2(std::ceil(std::log2(std::max(largest, 1.0))) - 22);
        }
    }

    Region inputRegion(const Region& out) const override {
        const Span all{0, input().size.h};
        if (settings_.border != Border::Constant && settings_.border != Border::Replicate) {
            return bandOf(input(), imagesOf(out), all);
        }
        Interval rows{HUGE_VAL, -HUGE_VAL};
        for (Point corner : cornersOf(out.size)) {
            corner.y += static_cast<double>(out.origin.h);
            const Point from = map_(corner);
            // Towards the horizon, a band reads from anywhere.
            if (map_.divisorAt(corner) < 1e-3 || !(std::abs(from.y) < kFarAway / 2)) {
                return bandOf(input(), imagesOf(out), all);
            }
            rows = {std::min(rows.low, from.y), std::max(rows.high, from.y)};
        }
        return bandOf(input(), imagesOf(out), {std::llround(rows.low) - 3, std::llround(rows.high) + 4});
    }

    double reference(const TileReader& in, const Dims& at) const override {
        double result = 0;
        forEachSample(in, at, [&](double value, double weight) {
            result = taps_ == 1 ? value : result + (weight == 0 ? 0 : weight * value);
        });
        return result;
    }

    std::optional<double> relativeError() const override {
        return taps_ == 1 ? std::nullopt : std::optional(sumRoundoff(2 * taps_));
    }

    /// A weight's error does not shrink with the weight.
    double absoluteError(const TileReader& in, const Dims& at) const override {
        Terms values;
        forEachSample(in, at, [&](double value, double /*weight*/) { values.add(value); });
        return taps_ == 1 || values.magnitude() == 0
                   ? 0
                   : 8 * kRoundoff * values.magnitude() + 4 * taps_ * taps_ * kSmallestFloat;
    }

    Interval outputRange(const Interval& input) const override {
        const double fill = settings_.border == Border::Constant ? settings_.fill : input.low;
        // The cubic's negative weights add up to at most this.
        const double negative = taps_ == 4 ? -0.45 : 0;
        return Gain{1 - negative, negative}.of({std::min(input.low, fill), std::max(input.high, fill)});
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {laneSchedule(device, 1, 2)};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        const std::int64_t pitch = roundUp(output().size.w, 8);
        std::vector<float> columns(6 * pitch);
        std::vector<Split> rows;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            for (std::int64_t x = 0; x < pitch; ++x) {
                columns[2 * axis * pitch + x] = columnPart(axis, x).high;
                columns[(2 * axis + 1) * pitch + x] = columnPart(axis, x).low;
            }
        }
        rows.reserve(3 * out.region.size.h);
        for (std::int64_t i = 0; i < 3 * out.region.size.h; ++i) {
            rows.push_back(rowPart(i % 3, out.region.origin.h + i / 3));
        }
        const DType type = taps_ == 1 ? unsignedOfSize(input().dtype) : input().dtype;
        const bool readsWords =
            schedule.item[0] == 8 && type == DType::U8 && in.desc().strides().w == input().size.c &&
            (input().size.c > 1 ? input().hasChannelsInnermost() : taps_ == 2) && input().size.c <= 4 &&
            in.desc().byteCount() >= 4 &&
            std::max(input().elementCount(), output().elementCount()) <= kLargestNarrowIndex;
        ProgramSource source = laneSource(input().withType(type), output().withType(type), schedule);
        source.define("TAPS", taps_)
            .define("BORDER", static_cast<int>(settings_.border))
            .define("PERSPECTIVE", map_.isAffine() ? 0 : 1)
            .define("HEADROOM", type == DType::F32 ? 4 : 1)
            .define("READS_WORDS", readsWords ? 1 : 0)
            .include("geometry/warp.cl");
        Launch launch = laneLaunch(
            source, "warp", schedule, in, out,
            {KernelArgument::constants(columns), KernelArgument::count(pitch),
             KernelArgument::constants(rows), KernelArgument::value(static_cast<float>(settings_.fill)),
             KernelArgument::value(encodeElement(input().dtype, settings_.fill))});
        launch.dividesExactly = !map_.isAffine();
        return {{std::move(launch)}};
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const Dims& size = input().size;
        const bool hasFill = settings_.border == Border::Constant;
        const OnnxValue planes = taps_ == 1 ? in[0].exactFloats() : in[0].floats();
        const OnnxValue samples =
            (hasFill ? padded(planes, {1, 1, 1, 1}, settings_.fill) : planes).reshaped({size.n, size.c, -1});
        const std::vector<OnnxTap> columns = tapsInOnnx(planes.graph(), 0, size.w);
        const auto sumOf = [this](const std::vector<OnnxTap>& taps,
                                  const std::function<OnnxValue(const OnnxValue&)>& at) {
            OnnxValue sum = taps_ == 1 ? at(taps[0].index) : at(taps[0].index) * taps[0].weight;
            std::for_each(taps.begin() + 1, taps.end(),
                          [&](const OnnxTap& tap) { sum = sum + at(tap.index) * tap.weight; });
            return sum;
        };
        return resultOfPlanes(*this, sumOf(tapsInOnnx(planes.graph(), 1, size.h), [&](const OnnxValue& y) {
            const OnnxValue row = y * static_cast<double>(size.w + (hasFill ? 2 : 0));
            return sumOf(columns, [&](const OnnxValue& x) { return samples.gathered(2, row + x); });
        }));
    }

private:
    static constexpr float kFarAway = 0x1p23F;

    Split split(std::size_t axis, double value) const {
        const double high = std::round(value / grids_[axis]) * grids_[axis];
        return {static_cast<float>(high), static_cast<float>(value - high)};
    }
    Split columnPart(std::size_t axis, std::int64_t x) const {
        return split(axis, map_.rows[axis][0] * static_cast<double>(x));
    }
    Split rowPart(std::size_t axis, std::int64_t y) const {
        return split(axis, map_.rows[axis][1] * static_cast<double>(y) + map_.rows[axis][2]);
    }

    /// The kernel's arithmetic, which is within a ten-millionth of a pixel. A position that close to a sample
    /// then takes the same samples on both sides.
    Split positionOf(std::size_t axis, const Dims& at) const {
        const auto coordinate = [&](std::size_t which) {
            const Split column = columnPart(which, at.w);
            const Split row = rowPart(which, at.h);
            return Split{column.high + row.high, column.low + row.low};
        };
        const auto [high, low] = coordinate(axis);
        float whole = std::floor(high);
        float rest = high - whole + low;
        if (!map_.isAffine()) {
            const Split divisor = coordinate(2);
            const float reciprocal = 1 / (divisor.high + divisor.low);
            whole = std::floor((high + low) * reciprocal);
            rest = (std::fma(-whole, divisor.high, high) + (low - whole * divisor.low)) * reciprocal;
        }
        const float carry = std::floor(rest);
        return std::abs(whole + carry) < kFarAway ? Split{whole + carry, rest - carry} : Split{-kFarAway, 0};
    }

    struct OnnxTap {
        OnnxValue index;
        OnnxValue weight;
    };

    /// `positionOf` for every output pixel, as its whole part and the rest.
    std::array<OnnxValue, 2> positionsInOnnx(OnnxGraph& graph, std::size_t axis) const {
        const OnnxValue zero = graph.wholes({}, {0}).as(StoredType::F32);
        const auto part = [&](std::size_t which, float Split::* half) {
            return constantAlong(zero, Axis::W, output().size.w,
                                 [&](auto x) { return columnPart(which, x).*half; }) +
                   constantAlong(zero, Axis::H, output().size.h,
                                 [&](auto y) { return rowPart(which, y).*half; });
        };
        const OnnxValue high = part(axis, &Split::high);
        const OnnxValue low = part(axis, &Split::low);
        OnnxValue whole = high.floor();
        OnnxValue rest = high - whole + low;
        if (!map_.isAffine()) {
            const OnnxValue divisorHigh = part(2, &Split::high);
            const OnnxValue divisorLow = part(2, &Split::low);
            const OnnxValue reciprocal = (divisorHigh + divisorLow).apply("Reciprocal");
            whole = ((high + low) * reciprocal).floor();
            const OnnxValue left =
                high.as(StoredType::F64) - whole.as(StoredType::F64) * divisorHigh.as(StoredType::F64);
            rest = (left.as(StoredType::F32) + (low - whole * divisorLow)) * reciprocal;
        }
        whole = whole + rest.floor();
        const OnnxValue isNear = whole.abs() < kFarAway;
        return {zero.like(-kFarAway).unless(isNear, whole), zero.unless(isNear, rest - rest.floor())};
    }

    /// With a constant border, the indices are those of a picture that has one more sample on each side.
    std::vector<OnnxTap> tapsInOnnx(OnnxGraph& graph, std::size_t axis, std::int64_t size) const {
        const auto [whole, t] = positionsInOnnx(graph, axis);
        const OnnxValue s = -t + 1;
        const std::vector weights = taps_ == 4 ? std::vector{t * s * s * -0.75, s * (t - t * t * 1.25 + 1),
                                                             t * (s - s * s * 1.25 + 1), s * t * t * -0.75}
                                               : std::vector{s, t};
        std::vector<OnnxTap> taps;
        taps.reserve(taps_);
        for (int tap = 0; tap < taps_; ++tap) {
            taps.push_back(
                {borderIndices(whole + (tap - (taps_ >> 2)), settings_.border, size), weights[tap]});
        }
        return taps;
    }

    double weightOf(int tap, double t) const {
        const double s = 1 - t;
        const std::array cubic{-0.75 * t * s * s, s * (1 + t - 1.25 * t * t), t * (1 + s - 1.25 * s * s),
                               -0.75 * s * t * t};
        return taps_ == 4 ? cubic.at(tap) : std::array{s, t}.at(tap);
    }

    /// Calls `visit` with each sample's value and weight.
    template <class Visit>
    void forEachSample(const TileReader& in, const Dims& at, Visit visit) const {
        const Split across = positionOf(0, at);
        const Split down = positionOf(1, at);
        const auto indexOf = [&](const Split& position, int tap, std::int64_t size) {
            return borderIndex(settings_.border, static_cast<std::int64_t>(position.high) + tap - taps_ / 4,
                               size);
        };
        for (int i = 0; i < taps_ * taps_; ++i) {
            const std::int64_t y = indexOf(down, i / taps_, input().size.h);
            const std::int64_t x = indexOf(across, i % taps_, input().size.w);
            visit(y == kOutside || x == kOutside ? settings_.fill : in({at.n, at.c, y, x}),
                  weightOf(i / taps_, down.low) * weightOf(i % taps_, across.low));
        }
    }

    WarpSettings settings_;
    Homography map_;
    int taps_;
    /// For each coordinate, the power of two that its high parts are multiples of.
    std::array<double, 3> grids_{};
};

}  // namespace

std::shared_ptr<const Computation> makeWarp(const TensorDesc& input, const Dims& size,
                                            const WarpSettings& settings) {
    TensorDesc output = input;
    output.size = size;
    return std::make_shared<Warp>(input, output, settings);
}

}  // namespace tl
