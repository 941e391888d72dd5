#include <cmath>

#include <fmt/core.h>

#include "core/ops/computation.h"
#include "core/ops/device_plan.h"
#include "core/ops/operations/list.h"
#include "core/ops/support/padding.h"
#include "core/ops/support/regions.h"
#include "core/ops/support/rounding_error.h"
#include "core/ops/support/row_variations.h"
#include "core/ops/support/shuffle_table.h"
#include "core/ops/tile_reader.h"
#include "core/tensor/errors.h"

namespace tl {
namespace {

/// As in pool_common.cl.
enum class Kind { Max, Min, Average };

const Parameter kKind{.key = "kind",
                      .label = "Kind",
                      .help = "What each window becomes. A NaN in it gives NaN.",
                      .kind = ParameterKind::Choice,
                      .choices = {"max", "min", "average"},
                      .fallback = "max"};
const Parameter kWindow{.key = "window",
                        .label = "Window",
                        .help = "Its height and width.",
                        .kind = ParameterKind::Pair,
                        .fallback = std::vector{2.0, 2.0},
                        .isWhole = true,
                        .limits = {1, 65536},
                        .slider = Interval{1, 9}};
const Parameter kStrides{.key = "strides",
                         .label = "Strides",
                         .help = "Input pixels from one window to the next.",
                         .kind = ParameterKind::Pair,
                         .fallback = std::vector{2.0, 2.0},
                         .isWhole = true,
                         .limits = {1, 65536},
                         .slider = Interval{1, 8}};
const Parameter kPads = windowPadsParameter(std::vector(4, 0.0));
const Parameter kCountPadding{.key = "count_padding",
                              .label = "Count padding",
                              .help = "Count the padding as zeros in the average.",
                              .kind = ParameterKind::Flag,
                              .fallback = false,
                              .isRare = true,
                              .isSuspect = true,
                              .onlyWith = Condition{"kind", {"average"}}};

class Pool final : public Computation {
public:
    /// As in pool_common.cl.
    struct Geometry {
        Pair window;
        Pair strides;
        Pair topLeft;
        std::int32_t countsPadding;
    };

    Pool(const TensorDesc& input, const TensorDesc& output, Kind kind, const Geometry& geometry)
        : Computation(input, output), kind_(kind), geometry_(geometry) {}

    Region inputRegion(const Region& out) const override {
        const std::int64_t first = out.origin.h * geometry_.strides.y - geometry_.topLeft.y;
        return bandOf(input(), imagesOf(out),
                      {first, first + (out.size.h - 1) * geometry_.strides.y + geometry_.window.y});
    }

    double reference(const TileReader& in, const Dims& at) const override {
        const Dims corner{at.n, at.c, at.h * geometry_.strides.y - geometry_.topLeft.y,
                          at.w * geometry_.strides.x - geometry_.topLeft.x};
        double pooled = 0;
        double count = 0;
        const std::int64_t bottom = std::min(corner.h + geometry_.window.y, input().size.h);
        const std::int64_t right = std::min(corner.w + geometry_.window.x, input().size.w);
        for (std::int64_t y = std::max<std::int64_t>(corner.h, 0); y < bottom; ++y) {
            for (std::int64_t x = std::max<std::int64_t>(corner.w, 0); x < right; ++x) {
                const double value = in({at.n, at.c, y, x});
                if (kind_ == Kind::Average) {
                    pooled += value;
                } else if (count == 0 || std::isnan(value) ||
                           (kind_ == Kind::Max ? value > pooled : value < pooled)) {
                    pooled = value;
                }
                ++count;
            }
        }
        count = geometry_.countsPadding != 0 ? static_cast<double>(area()) : count;
        return kind_ == Kind::Average ? pooled / count : pooled;
    }

    Tolerance tolerance(double inputMagnitude) const override {
        return kind_ == Kind::Average ? sumTolerance(input().dtype, output().dtype, area(), inputMagnitude)
                                      : Tolerance{};
    }
    double flops() const override {
        return static_cast<double>(area()) * static_cast<double>(output().elementCount());
    }
    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        constexpr int kLargestShuffledArea = 128;
        const bool staysInside =
            geometry_.topLeft.x == 0 &&
            (output().size.w - 1) * geometry_.strides.x + geometry_.window.x <= input().size.w;
        const bool isShuffled =
            device.isCpu && hasPlanesOfRows(input()) && staysInside && area() <= kLargestShuffledArea;
        return {isShuffled ? rowSchedule(kShuffles, device, ShuffleTable::kUnit)
                           : rowSchedule("pixels", device, 2)};
    }

    std::vector<Schedule> variations(const DeviceTraits& device) const override {
        return rowVariations(schedules(device).front(), device);
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        ProgramSource source = fourChannelSource(input(), output());
        source.define("KIND", static_cast<int>(kind_)).include("pool_common.cl");
        if (schedule.variant != kShuffles) {
            return {{rowLaunch(source.include("pool.cl"), "pool", schedule, in, out,
                               {KernelArgument::value(geometry_)})}};
        }
        return {{shuffledRowLaunch(
            source.include("shuffles.cl").include("pool_shuffled.cl"), "pool_shuffled", in, out,
            {KernelArgument::value(geometry_)},
            ShuffleTable::ofTaps(in.desc(), out.desc(), geometry_.window.x,
                                 [&](std::int64_t x, int tap) { return x * geometry_.strides.x + tap; }))}};
    }

private:
    static constexpr std::string_view kShuffles = "shuffles";

    std::int64_t area() const { return std::int64_t{geometry_.window.y} * geometry_.window.x; }

    Kind kind_;
    Geometry geometry_;
};

std::shared_ptr<const Computation> prepare(const Arguments& args) {
    const Pair window = args.pair(kWindow);
    const Pair strides = args.pair(kStrides);
    const Sides pads = windowPads(args, kPads, window, strides);
    if (std::max(pads.top, pads.bottom) >= window.y || std::max(pads.left, pads.right) >= window.x) {
        throw UserError("a window would hold nothing but padding; make pads smaller than window");
    }
    return std::make_shared<Pool>(
        args.input(), windowOutput(args.input(), pads, window, strides), args.choice<Kind>(kKind),
        Pool::Geometry{window, strides, {pads.top, pads.left}, args.flag(kCountPadding) ? 1 : 0});
}

}  // namespace

const Operation& operations::pool() {
    static const Operation operation{.name = "pool",
                                     .title = "Pooling",
                                     .help = "The maximum, minimum or average of each window.",
                                     .keywords = "maxpool avgpool downsample dilate erode morphology",
                                     .parameters = {&kKind, &kWindow, &kStrides, &kPads, &kCountPadding},
                                     .prepare = prepare};
    return operation;
}

}  // namespace tl
