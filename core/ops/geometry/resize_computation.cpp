#include "core/ops/geometry/resize_computation.h"

#include <cmath>

#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/regions.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/common/row_variations.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/geometry/resize_strips.h"
#include "core/ops/loops/shuffle_table.h"
#include "core/ops/tile.h"

namespace tl {
namespace {

class NearestResize final : public Rearrangement {
public:
    NearestResize(const TensorDesc& input, const TensorDesc& output, const Resampling& how)
        : Rearrangement(input, output),
          rows_(nearestIndices(how, input.size.h, output.size.h)),
          columns_(nearestIndices(how, input.size.w, output.size.w)) {}

    Dims sourceOf(const Dims& at) const override { return {at.n, at.c, rows_[at.h], columns_[at.w]}; }

private:
    std::vector<std::int64_t> rows_;
    std::vector<std::int64_t> columns_;
};

/// As in resize_common.cl. The two fixed-point ones are exact.
enum class Arithmetic { Floats, Pillow, OpenCv };

Arithmetic arithmeticOf(const Resampling& how, DType type) {
    const bool hasTwoTaps =
        (how.method == Method::Linear && !how.antialiases) || (how.method == Method::Area && how.enlarges);
    if (type == DType::U8 && how.library == Library::OpenCv && hasTwoTaps) {
        return Arithmetic::OpenCv;
    }
    return type == DType::U8 && how.library == Library::Pillow ? Arithmetic::Pillow : Arithmetic::Floats;
}

std::span<const Tap> tapsAt(const AxisTaps& axis, std::int64_t output) {
    return std::span(axis.taps).subspan(output * axis.count, axis.count);
}

/// Holds what any output of this axis makes of values within `input`.
Interval rangeThrough(const AxisTaps& axis, const Interval& input) {
    Interval range{HUGE_VAL, -HUGE_VAL};
    for (std::int64_t output = 0; output * axis.count < std::ssize(axis.taps); ++output) {
        // Dividing by their sum takes fixed-point weights back to shares.
        Gain gain;
        for (const Tap& tap : tapsAt(axis, output)) {
            gain.add(tap.weight);
        }
        const double sum = gain.positive + gain.negative;
        range = {std::min(range.low, gain.of(input).low / sum),
                 std::max(range.high, gain.of(input).high / sum)};
    }
    return range;
}

class FilteredResize final : public Computation {
public:
    FilteredResize(const TensorDesc& input, const TensorDesc& output, const Resampling& how)
        : Computation(input, output),
          arithmetic_(arithmeticOf(how, input.dtype)),
          hasFixedCounts_(how.hasFixedCount()),
          isHeightFirst_(how.isHeightFirst && arithmetic_ == Arithmetic::Pillow),
          headroom_(input.dtype == DType::F32 && input.size != output.size ? kHeadroom : 1),
          down_(tapsFor(how, input.size.h, output.size.h)),
          across_(tapsFor(how, input.size.w, output.size.w)) {
        const bool hasOpenCvWeights = input.dtype == DType::U8 && how.library == Library::OpenCv &&
                                      (how.method == Method::Cubic || how.method == Method::Lanczos4) &&
                                      !how.antialiases;
        for (AxisTaps* axis : {&down_, &across_}) {
            for (Tap& tap : axis->taps) {
                if (arithmetic_ == Arithmetic::Pillow) {
                    tap.weight = std::round(tap.weight * 0x1p22);
                } else if (arithmetic_ == Arithmetic::OpenCv || hasOpenCvWeights) {
                    tap.weight = std::rint(tap.weight * 2048) / (hasOpenCvWeights ? 2048 : 1);
                }
            }
        }
    }

    Region inputRegion(const Region& out) const override {
        const auto [first, last] = std::ranges::minmax(
            std::span(down_.taps).subspan(out.origin.h * down_.count, out.size.h * down_.count), {},
            &Tap::index);
        return bandOf(input(), imagesOf(out), {first.index, last.index + 1});
    }

    double reference(const TileReader& in, const Dims& at) const override {
        if (arithmetic_ == Arithmetic::OpenCv) {
            const double sum = sumOfLines(
                in, at, [](double line) { return std::floor(line / 16); },
                [](double line, double weight) { return std::floor(line * weight / 65536); });
            return std::floor((sum + 2) / 4);
        }
        if (arithmetic_ == Arithmetic::Pillow) {
            const auto level = [](double sum) { return std::floor(sum * 0x1p-22 + 0.5); };
            return level(sumOfLines(
                in, at, [&](double line) { return std::clamp(level(line), 0.0, 255.0); }, std::multiplies()));
        }
        return sumOfLines(in, at, std::identity(), std::multiplies());
    }

    std::optional<double> relativeError() const override {
        return arithmetic_ == Arithmetic::Floats ? std::optional(sumRoundoff(additions())) : std::nullopt;
    }

    double absoluteError(const TileReader& in, const Dims& at) const override {
        if (arithmetic_ != Arithmetic::Floats) {
            return 0;
        }
        Terms terms;
        for (const Tap& down : tapsAt(down_, at.h)) {
            for (const Tap& across : tapsAt(across_, at.w)) {
                terms.add(down.weight * across.weight * in({at.n, at.c, down.index, across.index}));
            }
        }
        // The headroom is paid for with the lowest bits of subnormal sums.
        return terms.error(additions()) +
               (terms.magnitude() > 0 ? additions() * headroom_ * kSmallestFloat : 0);
    }

    Interval outputRange(const Interval& input) const override {
        return rangeThrough(down_, rangeThrough(across_, input));
    }

    std::int64_t scratchBytes(const Region& in, const Region& out) const override {
        return isHeightFirst_ ? out.size.product() / out.size.w * in.size.w
                              : 4 * in.size.product() / in.size.w * out.size.w;
    }

    double flops() const override {
        return 2.0 * down_.count * across_.count * static_cast<double>(output().elementCount());
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        const bool isShuffled = device.isCpu && hasPlanesOfRows(input()) && !hasLongSums();
        const Schedule twice = rowSchedule(kTwoPasses, device, isShuffled ? ShuffleTable::kUnit : 1);
        Schedule direct = rowSchedule("direct", device, isShuffled ? ShuffleTable::kUnit : 4);
        // One pixel's few taps leave a GPU waiting for memory.
        direct.inFlight = !device.isCpu && hasFixedCounts_ && down_.count * across_.count <= 4 ? 2 : 0;
        if (arithmetic_ == Arithmetic::Pillow && isShuffled && !isHeightFirst_ &&
            suitsStrips(input(), across_)) {
            return {rowSchedule(kStrips, device, ShuffleTable::kUnit), twice};
        }
        if (arithmetic_ != Arithmetic::Floats) {
            return {arithmetic_ == Arithmetic::Pillow ? twice : direct};
        }
        // The first of two passes takes every input row, and a pass costs about four taps by itself.
        const double rowsEach = static_cast<double>(input().size.h) / static_cast<double>(output().size.h);
        const bool isDirectQuicker =
            down_.count * across_.count < (across_.count + 4) * rowsEach + down_.count + 4;
        return isDirectQuicker ? std::vector{direct, twice} : std::vector{twice, direct};
    }

    std::vector<Schedule> variations(const DeviceTraits& device) const override {
        return rowVariations(schedules(device).front(), device);
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        if (schedule.variant != kTwoPasses && schedule.variant != kStrips) {
            return {{pass(schedule, in, out, &down_, &across_)}};
        }
        Tile between{in.whole.withType(arithmetic_ == Arithmetic::Pillow ? DType::U8 : DType::F32),
                     in.region};
        Schedule uncounted = schedule;
        uncounted.countsFaults = false;
        if (isHeightFirst_) {
            between.whole.size.h = output().size.h;
            between.region.origin.h = out.region.origin.h;
            between.region.size.h = out.region.size.h;
            return twoPasses(pass(uncounted, in, between, &down_, nullptr),
                             pass(schedule, between, out, nullptr, &across_), between.desc().byteCount());
        }
        between.whole.size.w = between.region.size.w = output().size.w;
        return twoPasses(schedule.variant == kStrips ? stripLaunch(in.desc(), across_, tableOf(across_))
                                                     : pass(uncounted, in, between, nullptr, &across_),
                         pass(schedule, between, out, &down_, nullptr), between.desc().byteCount());
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const bool isWhole = arithmetic_ != Arithmetic::Floats;
        const OnnxValue x = in[0].planes().as(isWhole ? StoredType::S32 : StoredType::F32);
        const auto sumAlong = [this](const OnnxValue& planes, Axis axis) {
            return productsInOnnx(planes, axis).reduced("ReduceSum", {placeOf(axis) + 1}, false);
        };
        if (arithmetic_ == Arithmetic::OpenCv) {
            const OnnxValue products = productsInOnnx(sumAlong(x, Axis::W) / 16, Axis::H) / 65536;
            return resultOfPlanes(*this,
                                  (products.reduced("ReduceSum", {placeOf(Axis::H) + 1}, false) + 2) / 4);
        }
        OnnxValue planes = x;
        for (const Axis axis : isHeightFirst_ ? std::array{Axis::H, Axis::W} : std::array{Axis::W, Axis::H}) {
            planes = sumAlong(planes.as(x.type()), axis);
            planes = isWhole ? roundedTo(DType::U8, (planes + 0x1p21) / 0x1p22, false) : planes;
        }
        return resultOfPlanes(*this, planes);
    }

private:
    static constexpr std::string_view kTwoPasses = "two passes";
    static constexpr std::string_view kStrips = "two passes, in strips";
    /// More than the absolute weights of any filter add up to, so that no sum of floats overflows.
    static constexpr int kHeadroom = 8;
    /// As in resize.cl.
    static constexpr int kRun = 256;

    /// Sums along one axis, and then those sums along the other. `finishLine` rounds in between, and
    /// `addLine` weighs a line.
    template <class FinishLine, class AddLine>
    double sumOfLines(const TileReader& in, const Dims& at, FinishLine finishLine, AddLine addLine) const {
        double sum = 0;
        for (const Tap& outer : isHeightFirst_ ? tapsAt(across_, at.w) : tapsAt(down_, at.h)) {
            double line = 0;
            for (const Tap& inner : isHeightFirst_ ? tapsAt(down_, at.h) : tapsAt(across_, at.w)) {
                const Dims from{at.n, at.c, (isHeightFirst_ ? inner : outer).index,
                                (isHeightFirst_ ? outer : inner).index};
                line += inner.weight == 0 ? 0 : inner.weight * in(from);
            }
            sum += outer.weight == 0 ? 0 : addLine(finishLine(line), outer.weight);
        }
        return sum;
    }

    /// Each output's samples times their weights, along a new axis after `axis`.
    OnnxValue productsInOnnx(const OnnxValue& planes, Axis axis) const {
        const AxisTaps& own = axis == Axis::H ? down_ : across_;
        Shape indices;
        std::vector<double> weights;
        for (const Tap& tap : own.taps) {
            indices.push_back(tap.index);
            weights.push_back(tap.weight);
        }
        Shape shape{output().size[axis], own.count};
        const OnnxValue samples = planes.gathered(placeOf(axis), planes.graph().wholes(shape, indices));
        shape.resize(axis == Axis::H ? 3 : 2, 1);
        return samples * planes.constant(shape, weights);
    }

    /// These are summed in runs. Their tables of shuffles would be several times as large as the input.
    bool hasLongSums() const { return std::max(down_.count, across_.count) > kRun; }

    double additions() const { return down_.count + across_.count; }

    std::int32_t bitsOf(const AxisTaps& axis, const Tap& tap) const {
        const double weight = &axis == &across_ ? tap.weight / headroom_ : tap.weight;
        return arithmetic_ == Arithmetic::Floats ? std::bit_cast<std::int32_t>(static_cast<float>(weight))
                                                 : static_cast<std::int32_t>(tap.weight);
    }

    KernelArgument tableOf(const AxisTaps& axis) const {
        KernelArgument table{KernelArgument::Kind::Constants};
        table.bytes.reserve(axis.taps.size() * 2 * sizeof(std::int32_t));
        for (const Tap& tap : axis.taps) {
            appendBytes<std::int32_t>(table.bytes, std::array{tap.index, bitsOf(axis, tap)});
        }
        return table;
    }

    /// A weight for each element of `ShuffleTable::ofTaps`.
    KernelArgument unitWeightsOf(const AxisTaps& axis, const TensorDesc& output) const {
        const std::vector<std::int64_t> weights =
            ShuffleTable::byUnit(output, axis.count, [&](std::int64_t x, std::int64_t /*inner*/, int tap) {
                return bitsOf(axis, tapsAt(axis, x)[tap]);
            });
        return KernelArgument::constants(std::vector<std::int32_t>(weights.begin(), weights.end()));
    }

    /// A null axis is left as it is.
    Launch pass(const Schedule& schedule, const Tile& in, const Tile& out, const AxisTaps* down,
                const AxisTaps* across) const {
        const auto countOf = [&](const AxisTaps* axis, const char* argument) {
            return axis != nullptr && !hasFixedCounts_ ? argument : std::to_string(axis ? axis->count : 1);
        };
        ProgramSource source = fourChannelSource(in.whole, out.whole);
        source.define("ARITHMETIC", static_cast<int>(arithmetic_))
            .define("TAPS_DOWN", countOf(down, "taps_down"))
            .define("TAPS_ACROSS", countOf(across, "taps_across"))
            .define("HEADROOM", down ? headroom_ : 1)
            .includeTally(schedule.countsFaults ? 1 : 0)
            .include("geometry/resize_common.cl");
        const AxisTaps sameColumns = AxisTaps::identity(across ? 0 : out.whole.size.w);
        const AxisTaps& columns = across ? *across : sameColumns;
        const bool isShuffled = schedule.item[0] == ShuffleTable::kUnit;
        // A list in braces would copy the tables.
        std::vector<KernelArgument> arguments;
        arguments.push_back(down ? tableOf(*down) : tableOf(AxisTaps::identity(out.whole.size.h)));
        arguments.push_back(isShuffled ? unitWeightsOf(columns, out.desc()) : tableOf(columns));
        arguments.insert(arguments.end(),
                         {KernelArgument::value(down_.count), KernelArgument::value(across_.count)});
        if (!isShuffled) {
            return rowLaunch(source.define("BURST", std::max(1, schedule.inFlight))
                                 .define("RUN", hasLongSums() && arithmetic_ == Arithmetic::Floats ? kRun : 0)
                                 .include("geometry/resize.cl"),
                             "resize", schedule, in, out, std::move(arguments));
        }
        return shuffledRowLaunch(
            source.include("fusion/shuffles.cl").include("geometry/resize_shuffled.cl"), "resize_shuffled",
            in, out, std::move(arguments),
            ShuffleTable::ofTaps(in.desc(), out.desc(), columns.count,
                                 [&](std::int64_t x, int tap) { return tapsAt(columns, x)[tap].index; }));
    }

    Arithmetic arithmetic_;
    bool hasFixedCounts_;
    bool isHeightFirst_;
    /// The kernels divide the weights across by this, and multiply the result by it.
    int headroom_;
    AxisTaps down_;
    AxisTaps across_;
};

}  // namespace

std::shared_ptr<const Computation> makeResize(const TensorDesc& input, const TensorDesc& output,
                                              Resampling how) {
    requireNarrowAxes(input);
    how.enlarges = output.size.h > input.size.h || output.size.w > input.size.w;
    if (how.method == Method::Nearest) {
        return std::make_shared<NearestResize>(input, output, how);
    }
    return std::make_shared<FilteredResize>(input, output, how);
}

}  // namespace tl
