#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/padding.h"
#include "core/ops/common/regions.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/common/row_variations.h"
#include "core/ops/computation.h"
#include "core/ops/device_plan.h"
#include "core/ops/loops/shuffle_table.h"
#include "core/ops/operation_list.h"
#include "core/ops/tile.h"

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
const Parameter kPoolWindow{.key = "window",
                            .label = "Window",
                            .help = "Its height and width.",
                            .kind = ParameterKind::Pair,
                            .fallback = std::vector{2.0, 2.0},
                            .isWhole = true,
                            .limits = {1, 65536},
                            .slider = Interval{1, 9}};
const Parameter kPoolStrides{.key = "strides",
                             .label = "Strides",
                             .help = "Input pixels from one window to the next.",
                             .kind = ParameterKind::Pair,
                             .fallback = std::vector{2.0, 2.0},
                             .isWhole = true,
                             .limits = {1, 65536},
                             .slider = Interval{1, 8}};
const Parameter kPoolPads = windowPadsParameter(std::vector(4, 0.0));
const Parameter kCountPadding{.key = "count_padding",
                              .label = "Count padding",
                              .help = "Count the padding as zeros in the average.",
                              .kind = ParameterKind::Flag,
                              .fallback = false,
                              .isRare = true,
                              .isTriedByExplain = true,
                              .onlyWith = Condition{"kind", {"average"}}};

const Parameter kCeil{
    .key = "ceil",
    .label = "Ceil",
    .help = "Keep a last window that reaches past the padding, as PyTorch's ceil_mode does.",
    .kind = ParameterKind::Flag,
    .fallback = false,
    .isRare = true,
    .isTriedByExplain = true};

class Pool final : public Computation {
public:
    /// As in pool_common.cl.
    struct Geometry {
        Pair window;
        Pair strides;
        Pair topLeft;
        /// The rows and columns that count in an average: the input's, and with `count_padding` the pads.
        Pair firstCounted;
        Pair endCounted;
        /// A power of two that keeps the sum of large floats finite.
        float shrink;
    };

    Pool(const TensorDesc& input, const TensorDesc& output, Kind kind, const Geometry& geometry)
        : Computation(input, output), kind_(kind), geometry_(geometry) {}

    Region inputRegion(const Region& out) const override {
        const std::int64_t first = out.origin.h * geometry_.strides.y - geometry_.topLeft.y;
        return bandOf(input(), imagesOf(out),
                      {first, first + (out.size.h - 1) * geometry_.strides.y + geometry_.window.y});
    }

    double reference(const TileReader& in, const Dims& at) const override {
        double pooled = 0;
        bool isFirst = true;
        const double count = forEachValue(in, at, [&](double value) {
            if (kind_ == Kind::Average) {
                pooled += value;
            } else if (std::exchange(isFirst, false) || std::isnan(value) ||
                       (kind_ == Kind::Max ? value > pooled : value < pooled)) {
                pooled = value;
            }
        });
        return kind_ == Kind::Average ? pooled / count : pooled;
    }

    std::optional<double> relativeError() const override {
        return kind_ == Kind::Average ? std::optional(sumRoundoff(additions())) : std::nullopt;
    }
    double absoluteError(const TileReader& in, const Dims& at) const override {
        if (kind_ != Kind::Average) {
            return 0;
        }
        Terms terms;
        const double count = forEachValue(in, at, [&](double value) { terms.add(value); });
        return terms.error(additions()) / count +
               (terms.magnitude() > 0 ? kSmallestFloat / geometry_.shrink : 0);
    }
    Interval outputRange(const Interval& input) const override {
        return {std::min(input.low, 0.0), std::max(input.high, 0.0)};
    }
    double flops() const override {
        const std::int64_t inside = std::min<std::int64_t>(geometry_.window.y, input().size.h) *
                                    std::min<std::int64_t>(geometry_.window.x, input().size.w);
        return static_cast<double>(inside) * static_cast<double>(output().elementCount());
    }
    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        const bool staysInside =
            geometry_.topLeft.x == 0 &&
            (output().size.w - 1) * geometry_.strides.x + geometry_.window.x <= input().size.w;
        const bool isShuffled = device.isCpu && hasPlanesOfRows(input()) && staysInside &&
                                area() <= kLargestShuffledArea && !hasWholeVectors();
        const Schedule usual = isShuffled ? rowSchedule(kShuffles, device, ShuffleTable::kUnit)
                                          : rowSchedule("pixels", device, 2);
        if (device.isCpu || device.maxGroupSize < 256 || !isGlobalAverage()) {
            return {usual};
        }
        return {{kGlobal, {4, area() > 256 ? 64 : 16}, {8, 1}}, usual};
    }

    std::vector<Schedule> variations(const DeviceTraits& device) const override {
        return rowVariations(schedules(device).back(), device);
    }

    std::int64_t scratchBytes(const Region& in, const Region& /*out*/) const override {
        return takesTwoPasses() ? pooledColumnsOf({input(), in}).desc().byteCount() : 0;
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        const auto pass = [&](const Tile& from, const Tile& to, Pooled axes) {
            ProgramSource source = sourceFor(from.whole, to.whole, axes);
            source.define("WHOLE_VECTORS", hasWholeVectors() ? 1 : 0).include("neural/pool.cl");
            Launch launch = rowLaunch(source, "pool", schedule, from, to, {KernelArgument::value(geometry_)});
            if (hasWholeVectors() && schedule.group[0] > 1) {
                launch.items[0] = to.region.size.w * input().size.c / 8;
            }
            return launch;
        };
        if (schedule.variant == kGlobal) {
            ProgramSource source = sourceFor(input(), output(), Pooled::Both);
            source.define("ACROSS", schedule.group[0]).define("DOWN", schedule.group[1]);
            Launch launch = rowLaunch(source.include("neural/pool_global.cl"), "pool_global", schedule, in,
                                      out, {KernelArgument::value(geometry_)});
            launch.items = {input().size.c / 8, out.region.size.n * schedule.group[1], 1};
            return {{std::move(launch)}};
        }
        if (takesTwoPasses()) {
            const Tile between = pooledColumnsOf(in);
            return twoPasses(pass(in, between, Pooled::Columns), pass(between, out, Pooled::Rows),
                             between.desc().byteCount());
        }
        if (schedule.variant != kShuffles) {
            return {{pass(in, out, Pooled::Both)}};
        }
        ProgramSource source = sourceFor(input(), output(), Pooled::Both);
        return {{shuffledRowLaunch(
            source.include("fusion/shuffles.cl").include("neural/pool_shuffled.cl"), "pool_shuffled", in, out,
            {KernelArgument::value(geometry_)},
            ShuffleTable::ofTaps(in.desc(), out.desc(), geometry_.window.x,
                                 [&](std::int64_t x, int tap) { return x * geometry_.strides.x + tap; }))}};
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const Geometry& g = geometry_;
        const Dims& size = input().size;
        const Pair end{static_cast<int>(output().size.h - 1) * g.strides.y + g.window.y - g.topLeft.y,
                       static_cast<int>(output().size.w - 1) * g.strides.x + g.window.x - g.topLeft.x};
        // Padding that counts in an average is written out, so ONNX need count none.
        const Sides counted = kind_ == Kind::Average ? Sides{-g.firstCounted.y, -g.firstCounted.x,
                                                             g.endCounted.y - static_cast<int>(size.h),
                                                             g.endCounted.x - static_cast<int>(size.w)}
                                                     : Sides();
        const OnnxAttributes attributes{
            {"kernel_shape", ModelAttribute::wholes({g.window.y, g.window.x})},
            {"strides", ModelAttribute::wholes({g.strides.y, g.strides.x})},
            {"pads", ModelAttribute::wholes({g.topLeft.y - counted.top, g.topLeft.x - counted.left,
                                             std::max<std::int64_t>(0, end.y - size.h - counted.bottom),
                                             std::max<std::int64_t>(0, end.x - size.w - counted.right)})}};
        if (kind_ == Kind::Average) {
            return resultOfPlanes(*this,
                                  padded(in[0].floats(), counted, 0).apply("AveragePool", {}, attributes));
        }
        const OnnxValue x = in[0].exactFloats();
        return resultOfPlanes(*this, kind_ == Kind::Max ? x.apply("MaxPool", {}, attributes)
                                                        : -(-x).apply("MaxPool", {}, attributes));
    }

private:
    static constexpr std::string_view kShuffles = "shuffles";
    static constexpr std::string_view kGlobal = "global";

    static constexpr int kLargestShuffledArea = 128;

    enum class Pooled { Columns, Rows, Both };

    bool hasWholeVectors() const { return input().hasChannelsInnermost() && input().size.c % 8 == 0; }

    /// Whether pool_global.cl suits. With more pixels, its sums would be longer than a row and a column.
    bool isGlobalAverage() const {
        constexpr int kMostPixels = 12544;
        const Geometry& g = geometry_;
        const Dims& size = input().size;
        return kind_ == Kind::Average && hasWholeVectors() && input().layout.order().ends_with("hwc") &&
               g.window.y == size.h && g.window.x == size.w && g.topLeft.y == 0 && g.topLeft.x == 0 &&
               output().size.h * output().size.w == 1 && area() <= kMostPixels;
    }

    /// Two passes give the same bits as one, at a cost that follows the window's sides and not its area.
    bool takesTwoPasses() const {
        return area() > kLargestShuffledArea && geometry_.window.y > 1 && geometry_.window.x > 1;
    }

    /// The result of the first of them.
    Tile pooledColumnsOf(const Tile& in) const {
        Tile between = in.withType(kind_ == Kind::Average ? DType::F32 : input().dtype);
        between.whole.size.w = between.region.size.w = output().size.w;
        return between;
    }

    ProgramSource sourceFor(const TensorDesc& from, const TensorDesc& to, Pooled axes) const {
        return fourChannelSource(from, to)
            .define("KIND", static_cast<int>(kind_))
            .define("POOLS_COLUMNS", axes != Pooled::Rows ? 1 : 0)
            .define("POOLS_ROWS", axes != Pooled::Columns ? 1 : 0)
            .include("neural/pool_common.cl");
    }

    /// Calls `visit` with each input value in an element's window, and returns what an average divides by.
    template <class Visit>
    double forEachValue(const TileReader& in, const Dims& at, Visit visit) const {
        const Dims corner{at.n, at.c, at.h * geometry_.strides.y - geometry_.topLeft.y,
                          at.w * geometry_.strides.x - geometry_.topLeft.x};
        const std::int64_t bottom = corner.h + geometry_.window.y;
        const std::int64_t right = corner.w + geometry_.window.x;
        for (std::int64_t y = std::max<std::int64_t>(corner.h, 0); y < std::min(bottom, input().size.h);
             ++y) {
            for (std::int64_t x = std::max<std::int64_t>(corner.w, 0); x < std::min(right, input().size.w);
                 ++x) {
                visit(in({at.n, at.c, y, x}));
            }
        }
        const auto counted = [](std::int64_t first, std::int64_t end, std::int64_t low, std::int64_t high) {
            return static_cast<double>(std::min(end, high) - std::max(first, low));
        };
        return counted(corner.h, bottom, geometry_.firstCounted.y, geometry_.endCounted.y) *
               counted(corner.w, right, geometry_.firstCounted.x, geometry_.endCounted.x);
    }

    /// A large window is summed row by row.
    double additions() const {
        return area() <= kLargestShuffledArea ? static_cast<double>(area())
                                              : geometry_.window.y + geometry_.window.x;
    }
    std::int64_t area() const { return std::int64_t{geometry_.window.y} * geometry_.window.x; }

    Kind kind_;
    Geometry geometry_;
};

/// How far ceil mode's last window reaches past the padding. It must start inside the input or its first pad.
int overhangOf(std::int64_t length, int before, int after, int window, int stride) {
    const std::int64_t slack = length + before + after - window;
    const std::int64_t lastStart = slack > 0 ? roundUp(slack, stride) : 0;
    const bool isKept = slack > -stride && lastStart < length + before;
    return isKept ? static_cast<int>(lastStart - slack) : 0;
}

std::shared_ptr<const Computation> preparePool(const Arguments& args) {
    const Pair window = args.pair(kPoolWindow);
    const Pair strides = args.pair(kPoolStrides);
    const Sides pads = windowPads(args, kPoolPads, window, strides);
    if (std::max(pads.top, pads.bottom) >= window.y || std::max(pads.left, pads.right) >= window.x) {
        throw UserError("a window would hold nothing but padding; make pads smaller than window");
    }
    const TensorDesc& input = args.input();
    requireNarrowAxes(input);
    Sides reached = pads;
    if (args.flag(kCeil)) {
        reached.bottom += overhangOf(input.size.h, pads.top, pads.bottom, window.y, strides.y);
        reached.right += overhangOf(input.size.w, pads.left, pads.right, window.x, strides.x);
    }
    const Sides counted = args.flag(kCountPadding) ? pads : Sides{};
    const double area = static_cast<double>(window.y) * window.x;
    const Pool::Geometry geometry{
        window,
        strides,
        {pads.top, pads.left},
        {-counted.top, -counted.left},
        {static_cast<int>(input.size.h) + counted.bottom, static_cast<int>(input.size.w) + counted.right},
        input.dtype == DType::F32 && area > 1 ? static_cast<float>(1 / headroomFor(area)) : 1};
    return std::make_shared<Pool>(input, windowOutput(input, reached, window, strides),
                                  args.choice<Kind>(kKind), geometry);
}

}  // namespace

const Operation& operations::pool() {
    static const Operation operation{
        .name = "pool",
        .title = "Pooling",
        .help = "The maximum, minimum or average of each window.",
        .keywords = "maxpool avgpool downsample dilate erode morphology",
        .parameters = {&kKind, &kPoolWindow, &kPoolStrides, &kPoolPads, &kCountPadding, &kCeil},
        .prepare = preparePool};
    return operation;
}

}  // namespace tl
