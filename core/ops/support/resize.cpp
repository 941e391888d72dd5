#include "core/ops/support/resize.h"

#include <cmath>

#include "core/ops/rearrangement.h"
#include "core/ops/support/regions.h"
#include "core/ops/support/rounding_error.h"
#include "core/ops/support/row_variations.h"
#include "core/ops/support/shuffle_table.h"
#include "core/ops/tile_reader.h"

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

/// The most that an output's absolute weights add up to.
double gainOf(const AxisTaps& axis) {
    double most = 0;
    double gain = 0;
    for (std::size_t i = 0; i < axis.taps.size(); ++i) {
        gain = (i % axis.count == 0 ? 0 : gain) + std::abs(axis.taps[i].weight);
        most = std::max(most, gain);
    }
    return most;
}

class FilteredResize final : public Computation {
public:
    FilteredResize(const TensorDesc& input, const TensorDesc& output, const Resampling& how)
        : Computation(input, output),
          arithmetic_(arithmeticOf(how, input.dtype)),
          hasFixedCounts_(how.hasFixedCount()),
          down_(tapsFor(how, input.size.h, output.size.h)),
          across_(tapsFor(how, input.size.w, output.size.w)) {
        const bool isOpenCvCubic = input.dtype == DType::U8 && how.library == Library::OpenCv &&
                                   how.method == Method::Cubic && !how.antialiases;
        for (AxisTaps* axis : {&down_, &across_}) {
            for (Tap& tap : axis->taps) {
                if (arithmetic_ == Arithmetic::Pillow) {
                    tap.weight = std::round(tap.weight * 0x1p22);
                } else if (arithmetic_ == Arithmetic::OpenCv || isOpenCvCubic) {
                    tap.weight = std::rint(tap.weight * 2048) / (isOpenCvCubic ? 2048 : 1);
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
        const auto pillowLevel = [](double sum) {
            return std::clamp(std::floor(sum * 0x1p-22 + 0.5), 0.0, 255.0);
        };
        double sum = 0;
        for (const Tap& down : tapsAt(down_, at.h)) {
            double line = 0;
            for (const Tap& across : tapsAt(across_, at.w)) {
                line += across.weight == 0 ? 0 : across.weight * in({at.n, at.c, down.index, across.index});
            }
            if (arithmetic_ == Arithmetic::OpenCv) {
                sum += std::floor(std::floor(line / 16) * down.weight / 65536);
            } else if (down.weight != 0) {
                sum += down.weight * (arithmetic_ == Arithmetic::Pillow ? pillowLevel(line) : line);
            }
        }
        if (arithmetic_ == Arithmetic::OpenCv) {
            return std::floor((sum + 2) / 4);
        }
        return arithmetic_ == Arithmetic::Pillow ? pillowLevel(sum) : sum;
    }

    Tolerance tolerance(double inputMagnitude) const override {
        return arithmetic_ == Arithmetic::Floats
                   ? sumTolerance(input().dtype, output().dtype, down_.count + across_.count,
                                  gainOf(down_) * gainOf(across_) * inputMagnitude)
                   : Tolerance{};
    }

    std::int64_t scratchBytes(const Region& in, const Region& out) const override {
        return 4 * in.size.product() / in.size.w * out.size.w;
    }

    double flops() const override {
        return 2.0 * down_.count * across_.count * static_cast<double>(output().elementCount());
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        const bool isShuffled = device.isCpu && hasPlanesOfRows(input());
        const Schedule twice = rowSchedule(kTwoPasses, device, isShuffled ? ShuffleTable::kUnit : 1);
        Schedule direct = rowSchedule("direct", device, isShuffled ? ShuffleTable::kUnit : 4);
        // One pixel's few taps leave a GPU waiting for memory.
        direct.stages = !device.isCpu && hasFixedCounts_ && down_.count * across_.count <= 4 ? 2 : 0;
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
        if (schedule.variant != kTwoPasses) {
            return {{pass(schedule, in, out, &down_, &across_)}};
        }
        Tile between{in.whole.withType(arithmetic_ == Arithmetic::Pillow ? DType::U8 : DType::F32),
                     in.region};
        between.whole.size.w = between.region.size.w = output().size.w;
        return twoPasses(pass(schedule, in, between, nullptr, &across_),
                         pass(schedule, between, out, &down_, nullptr), between.desc().byteCount());
    }

private:
    static constexpr std::string_view kTwoPasses = "two passes";

    std::int32_t bitsOf(const Tap& tap) const {
        return arithmetic_ == Arithmetic::Floats ? std::bit_cast<std::int32_t>(static_cast<float>(tap.weight))
                                                 : static_cast<std::int32_t>(tap.weight);
    }

    KernelArgument tableOf(const AxisTaps& axis) const {
        std::vector<std::int32_t> words;
        for (const Tap& tap : axis.taps) {
            words.insert(words.end(), {tap.index, bitsOf(tap)});
        }
        return KernelArgument::constants(words);
    }

    /// A weight for each element of `ShuffleTable::ofTaps`.
    KernelArgument unitWeightsOf(const AxisTaps& axis, const TensorDesc& output) const {
        const std::vector<std::int64_t> weights = ShuffleTable::byUnit(
            output, axis.count,
            [&](std::int64_t x, std::int64_t /*inner*/, int tap) { return bitsOf(tapsAt(axis, x)[tap]); });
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
            .include("resize_common.cl");
        const AxisTaps columns = across ? *across : AxisTaps::identity(out.whole.size.w);
        const bool isShuffled = schedule.item[0] == ShuffleTable::kUnit;
        std::vector arguments{tableOf(down ? *down : AxisTaps::identity(out.whole.size.h)),
                              isShuffled ? unitWeightsOf(columns, out.desc()) : tableOf(columns),
                              KernelArgument::value(down_.count), KernelArgument::value(across_.count)};
        if (!isShuffled) {
            return rowLaunch(source.define("BURST", std::max(1, schedule.stages)).include("resize.cl"),
                             "resize", schedule, in, out, std::move(arguments));
        }
        return shuffledRowLaunch(
            source.include("shuffles.cl").include("resize_shuffled.cl"), "resize_shuffled", in, out,
            std::move(arguments),
            ShuffleTable::ofTaps(in.desc(), out.desc(), columns.count,
                                 [&](std::int64_t x, int tap) { return tapsAt(columns, x)[tap].index; }));
    }

    Arithmetic arithmetic_;
    bool hasFixedCounts_;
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
