#include <cmath>

#include "core/ops/common/kernel_sources.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/regions.h"
#include "core/ops/computation.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

enum class MorphologyKind { Erode, Dilate, Open, Close, Gradient, TopHat, BlackHat };
enum class Footprint { Square, Cross, Disk };

const Parameter kMorphologyKind{
    .key = "kind",
    .label = "Kind",
    .help =
        "Open removes small bright things and close small dark ones. The two hats keep just those, and "
        "gradient is dilate − erode.",
    .kind = ParameterKind::Choice,
    .choices = {"erode", "dilate", "open", "close", "gradient", "top_hat", "black_hat"},
    .fallback = "erode"};
const Parameter kFootprint{.key = "shape",
                           .label = "Shape",
                           .help = "The neighbourhood. A disk has x² + y² ≤ radius².",
                           .kind = ParameterKind::Choice,
                           .choices = {"square", "cross", "disk"},
                           .fallback = "square",
                           .isTriedByExplain = true};
const Parameter kMorphologyRadius{
    .key = "radius",
    .label = "Radius",
    .help = "The pixels taken on each side. Those outside the picture are ignored.",
    .fallback = 1.0,
    .isWhole = true,
    .limits = {0, 255},
    .slider = Interval{0, 50}};

class Morphology final : public Computation {
public:
    Morphology(const TensorDesc& input, MorphologyKind kind, Footprint shape, int radius)
        : Computation(input, input), kind_(kind), radius_(radius) {
        for (int x = 0; x <= radius; ++x) {
            const int onDisk = static_cast<int>(std::sqrt(radius * radius - x * x));
            const int onCross = x == 0 ? radius : 0;
            heights_.push_back(std::array{radius, onCross, onDisk}.at(static_cast<std::size_t>(shape)));
        }
    }

    Region inputRegion(const Region& out) const override {
        return widened(out, isChained() ? 2 * radius_ : radius_);
    }

    std::int64_t scratchBytes(const Region& in, const Region& /*out*/) const override {
        return kind_ > MorphologyKind::Dilate ? in.size.product() * sizeOf(input().dtype) : 0;
    }

    double reference(const TileReader& in, const Dims& at) const override {
        if (keepsAlpha() && at.c == input().size.c - 1) {
            return in(at);
        }
        const double result = (*rowOf(in, at, {!dilatesLast(), dilatesLast()}, isChained()))[at.w];
        switch (kind_) {
        case MorphologyKind::Gradient: return (*rowOf(in, at, {false, true}, false))[at.w] - result;
        case MorphologyKind::TopHat: return in(at)-result;
        case MorphologyKind::BlackHat: return result - in(at);
        default: return result;
        }
    }

    Interval outputRange(const Interval& input) const override {
        return subtracts() ? Interval{std::min(0.0, input.low), std::max(input.width(), input.high)} : input;
    }

    double flops() const override {
        return (kind_ > MorphologyKind::Dilate ? 8.0 : 4.0) * radius_ *
               static_cast<double>(output().elementCount());
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        constexpr int kSharedBytes = 12 << 10;
        if (device.isCpu || device.localBytes < kSharedBytes) {
            return {{"lines", {1, 1}, {device.isCpu ? 8192 / sizeOf(input().dtype) : 64, 1}}};
        }
        return {{"lines", {std::min(128, device.maxGroupSize), 1}, {8, 1}}};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        DevicePlan plan;
        if (kind_ <= MorphologyKind::Dilate) {
            plan.launches = {pass(schedule, in, out, dilatesLast(), 0, in)};
            return plan;
        }
        const Tile between{input(), isChained() ? widened(out.region, radius_) : out.region};
        const bool isGradient = kind_ == MorphologyKind::Gradient;
        const int sign = kind_ == MorphologyKind::BlackHat ? -1 : 1;
        Launch first = pass(schedule, in, between, !dilatesLast(), 0, in);
        Launch last = pass(schedule, isGradient ? in : between, out, dilatesLast(), subtracts() ? sign : 0,
                           isGradient ? between : in);
        first.arguments[1] = last.arguments[isGradient ? kOtherArgument : 0] = KernelArgument::scratch(0);
        plan = {{std::move(first), std::move(last)}, {between.desc().byteCount()}};
        if (keepsAlpha()) {
            ProgramSource source(input(), output());
            source.define("SAME_TYPE", 1).includeTally(0).include("filters/copy_alpha.cl");
            plan.launches.push_back(rowLaunch(source, "copy_alpha", {"pixels", schedule.group}, in, out, {}));
        }
        return plan;
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const OnnxValue x = in[0].exactFloats();
        const auto pass = [this](const OnnxValue& planes, bool dilates) {
            return dilates ? dilatedInOnnx(planes) : -dilatedInOnnx(-planes);
        };
        OnnxValue result = pass(isChained() ? pass(x, !dilatesLast()) : x, dilatesLast());
        switch (kind_) {
        case MorphologyKind::Gradient: result = pass(x, true) - result; break;
        case MorphologyKind::TopHat: result = x - result; break;
        case MorphologyKind::BlackHat: result = result - x; break;
        default: break;
        }
        return resultOfPlanes(
            *this, keepsAlpha() ? withAlphaOf(result.sliced(placeOf(Axis::C), 0, -1), x, input()) : result);
    }

private:
    static constexpr std::size_t kOtherArgument = 6;
    using Line = std::vector<double>;

    struct Passes {
        bool dilatesFirst;
        bool dilatesLast;
    };

    bool subtracts() const { return kind_ >= MorphologyKind::Gradient; }
    /// A difference of opacities would make the picture vanish.
    bool keepsAlpha() const { return subtracts() && input().hasAlpha(); }
    /// Whether one pass reads the result of another.
    bool isChained() const { return kind_ > MorphologyKind::Dilate && kind_ != MorphologyKind::Gradient; }
    bool dilatesLast() const {
        return kind_ == MorphologyKind::Dilate || kind_ == MorphologyKind::Open ||
               kind_ == MorphologyKind::TopHat;
    }

    Region widened(const Region& band, std::int64_t rows) const {
        return bandOf(input(), imagesOf(band), {band.origin.h - rows, band.origin.h + band.size.h + rows});
    }

    /// The shape is a union of rectangles, each of which is two MaxPools.
    OnnxValue dilatedInOnnx(const OnnxValue& planes) const {
        const auto pooled = [](const OnnxValue& value, int y, int x) {
            return value.apply("MaxPool", {},
                               {{"kernel_shape", ModelAttribute::wholes({2 * y + 1, 2 * x + 1})},
                                {"pads", ModelAttribute::wholes({y, x, y, x})}});
        };
        OnnxValue columns = planes;
        OnnxValue result = planes;
        int reached = 0;
        for (int distance = radius_; distance >= 0; --distance) {
            if (distance == radius_ || heights_[distance] > reached) {
                columns = pooled(columns, heights_[distance] - reached, 0);
                reached = heights_[distance];
                result = result.max(pooled(columns, 0, distance));
            }
        }
        return result;
    }

    /// The row of `at` after the last pass, which reads the first one's result if `isSecond`.
    std::shared_ptr<const Line> rowOf(const TileReader& in, const Dims& at, Passes passes,
                                      bool isSecond) const {
        const auto most = static_cast<std::size_t>(input().size.c * 2 * (2 * radius_ + 64));
        return in.memo({(isSecond ? 2 : 0) + (passes.dilatesLast ? 1 : 0), at.n, at.c, at.h}, most, [&] {
            return filteredRow(at.h, passes.dilatesLast, [&](std::int64_t y) {
                if (isSecond) {
                    return *rowOf(in, {at.n, at.c, y}, {false, passes.dilatesFirst}, false);
                }
                Line line(input().size.w);
                std::ranges::generate(
                    line, [&, x = std::int64_t{0}]() mutable { return in({at.n, at.c, y, x++}); });
                return line;
            });
        });
    }

    Line filteredRow(std::int64_t y, bool dilates, const std::function<Line(std::int64_t)>& lineAt) const {
        const auto extremeOf = [dilates](double a, double b) {
            return std::isnan(b) || (!std::isnan(a) && (dilates ? sortsBefore(a, b) : sortsBefore(b, a))) ? b
                                                                                                          : a;
        };
        Line columns = lineAt(y);
        Line result = columns;
        int reached = 0;
        for (std::int64_t distance = radius_; distance >= 0; --distance) {
            for (; reached < heights_[distance]; ++reached) {
                for (const std::int64_t row : {y - reached - 1, y + reached + 1}) {
                    if (row >= 0 && row < input().size.h) {
                        std::ranges::transform(columns, lineAt(row), columns.begin(), extremeOf);
                    }
                }
            }
            for (std::int64_t x = distance; x < input().size.w; ++x) {
                result[x] = extremeOf(result[x], columns[x - distance]);
                result[x - distance] = extremeOf(result[x - distance], columns[x]);
            }
        }
        return result;
    }

    /// `sign` is SUBTRACTS of morphology.cl.
    Launch pass(const Schedule& schedule, const Tile& in, const Tile& out, bool dilates, int sign,
                const Tile& other) const {
        const auto liesDensely = [&](std::int64_t step) {
            return std::ranges::all_of(std::array{&in, &out, &other},
                                       [=](const Tile* tile) { return tile->desc().strides().w == step; });
        };
        const std::int64_t channels = input().size.c;
        const std::int64_t step =
            channels <= 4 && input().hasChannelsInnermost() && liesDensely(channels) ? channels : 1;
        ProgramSource source = orderKeySource(input(), output());
        source.define("DILATES", dilates ? 1 : 0)
            .define("STEP", step)
            .define("CONTIGUOUS", liesDensely(step) ? 1 : 0)
            .define("GROUP", schedule.group[0])
            .define("EACH", schedule.item[0])
            .define("SUBTRACTS", sign)
            .includeTally(schedule.countsFaults && sign != 0 ? 1 : 0)
            .include("filters/morphology.cl");
        Launch launch =
            rowLaunch(source, "morphology", schedule, in, out,
                      {KernelArgument::constants(heights_), KernelArgument::value(radius_),
                       KernelArgument::input(), KernelArgument::tile(other),
                       KernelArgument::value(static_cast<std::int32_t>(input().colorChannels()))});
        launch.items = {divideUp(input().size.w * step, schedule.item[0]), out.region.size.h,
                        out.region.size.n * channels / step};
        launch.stridesAcross = false;
        return launch;
    }

    MorphologyKind kind_;
    int radius_;
    /// For each distance from the middle, how far the shape's column reaches up and down.
    std::vector<std::int32_t> heights_;
};

}  // namespace

const Operation& operations::morphology() {
    static const Operation operation{
        .name = "morphology",
        .title = "Morphology",
        .help = "Shrinks or grows bright areas, and what is built from the two.",
        .keywords = "erode dilate erosion dilation opening closing tophat blackhat minimum maximum",
        .parameters = {&kMorphologyKind, &kFootprint, &kMorphologyRadius},
        .presets = {{"remove_specks",
                     "Takes small bright spots out of a mask.",
                     {{"kind", "open"}, {"shape", "disk"}, {"radius", 2.0}}},
                    {"fill_holes",
                     "Closes small dark gaps in a mask.",
                     {{"kind", "close"}, {"shape", "disk"}, {"radius", 2.0}}},
                    {"outline", "Leaves the edges of shapes.", {{"kind", "gradient"}, {"shape", "cross"}}}},
        .recipes = {{"Flatten the background",
                     "Subtract uneven light behind small bright things.",
                     {{"kind", "top_hat"}, {"shape", "disk"}, {"radius", 30.0}}}},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Morphology>(args.input(), args.choice<MorphologyKind>(kMorphologyKind),
                                                args.choice<Footprint>(kFootprint),
                                                args.whole(kMorphologyRadius));
        }};
    return operation;
}

}  // namespace tl
