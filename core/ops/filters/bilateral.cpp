#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/border.h"
#include "core/ops/common/kernel_sources.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/computation.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

constexpr double kLargestBilateralRadius = 64;

const Parameter kSigmaSpace{.key = "sigma_space",
                            .label = "Sigma in space",
                            .help = "In pixels: how far neighbours count.",
                            .fallback = 2.0,
                            .limits = {1e-3, 1e6},
                            .slider = Interval{0.5, 10}};
const Parameter kSigmaColor{
    .key = "sigma_color",
    .label = "Sigma in colour",
    .help = "In stored values: how different a neighbour may be, summed over the colours.",
    .derive = [](const Arguments& args) -> Value { return nominalRange(args.input().dtype).width() / 10; },
    .whenAbsent = "a tenth of the type's range",
    .limits = {1e-30, 1e30},
    .deriveSlider =
        [](const Arguments& args) {
            return Interval{nominalRange(args.input().dtype).width() / 255,
                            nominalRange(args.input().dtype).width()};
        },
    .isLogarithmic = true};
const Parameter kBilateralRadius{.key = "radius",
                                 .label = "Radius",
                                 .help = "Of the disk of neighbours. OpenCV's d is twice this, plus 1.",
                                 .derive = [](const Arguments& args) -> Value {
                                     return std::clamp(std::rint(1.5 * args.number(kSigmaSpace)), 1.0,
                                                       kLargestBilateralRadius);
                                 },
                                 .whenAbsent = "1.5 · sigma_space, as in OpenCV",
                                 .isWhole = true,
                                 .limits = {0, kLargestBilateralRadius},
                                 .slider = Interval{1, 15}};

class Bilateral final : public Computation {
public:
    Bilateral(const TensorDesc& input, int radius, double sigmaColor, double sigmaSpace)
        : Computation(input, input),
          radius_(radius),
          strictness_(std::sqrt(std::numbers::log2e / 2) / sigmaColor) {
        for (int y = -radius; y <= radius; ++y) {
            for (int x = -radius; x <= radius; ++x) {
                if (x * x + y * y <= radius * radius) {
                    neighbours_.push_back(
                        {y, x, -std::numbers::log2e / 2 * (x * x + y * y) / (sigmaSpace * sigmaSpace)});
                }
            }
        }
    }

    std::vector<Tile> partialInputTiles(const Region& out) const override {
        return {tileWithBorder(Border::Reflect101, 2 * radius_ + 1, input(), out)};
    }
    std::int64_t scratchBytes(const Region& /*in*/, const Region& out) const override {
        return paddedFor(out).desc().byteCount();
    }

    double reference(const TileReader& in, const Dims& at) const override {
        double sum = 0;
        double total = 0;
        forEachNeighbour(in, at, [&](double value, double logarithm) {
            sum += std::exp2(logarithm) * value;
            total += std::exp2(logarithm);
        });
        return at.c == input().colorChannels() ? in(at) : sum / total;
    }

    std::optional<double> relativeError() const override { return 2 * sumRoundoff(count()); }

    /// A weight's error grows with its logarithm, and the kernel drops those far below what a float holds.
    double absoluteError(const TileReader& in, const Dims& at) const override {
        const double result = reference(in, at);
        if (at.c == input().colorChannels() || !std::isfinite(result)) {
            return 0;
        }
        double error = 0;
        double total = 0;
        forEachNeighbour(in, at, [&](double value, double logarithm) {
            const double share = logarithm < -100 ? 1 : (count() + 8 - 8 * logarithm) * kRoundoff;
            error += share * std::exp2(logarithm) * (std::abs(value) + std::abs(result));
            total += std::exp2(logarithm);
        });
        return error / total + count() * headroomFor(count()) * kSmallestFloat;
    }

    double flops() const override { return 10 * count() * static_cast<double>(output().elementCount()); }
    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {laneSchedule(device, 1, 1)};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        const Tile padded = paddedFor(out.region);
        std::vector<std::int32_t> words;
        for (const Neighbour& each : neighbours_) {
            words.insert(words.end(), {static_cast<std::int32_t>(each.y * padded.whole.size.w + each.x),
                                       std::bit_cast<std::int32_t>(static_cast<float>(each.closeness))});
        }
        const std::int64_t step = in.desc().strides().w;
        TensorDesc largest = input();
        largest.size = paddedFor(output().whole()).whole.size;
        Schedule uncounted = schedule;
        uncounted.countsFaults = false;
        ProgramSource source = laneSource(largest, output(), uncounted);
        source.define("COLORS", input().colorChannels())
            .define("STEP", step <= 4 ? step : 0)
            .include("common/interleaved.cl")
            .include("filters/bilateral.cl");
        const int side = 2 * radius_ + 1;
        const Span columns{0, padded.whole.size.w - side + 1};
        return twoPasses(
            laneLaunch(
                source, "bilateral_pad", schedule, in, padded,
                {KernelArgument::constants(borderRowTable(Border::Reflect101, side, in, out)),
                 KernelArgument::constants(borderTable(Border::Reflect101, columns, side, input().size.w)),
                 KernelArgument::value(radius_)}),
            laneLaunch(
                source, "bilateral", schedule, padded, out,
                {KernelArgument::constants(words), KernelArgument::count(std::ssize(neighbours_)),
                 KernelArgument::value(radius_), KernelArgument::value(static_cast<float>(strictness_)),
                 KernelArgument::value(static_cast<float>(headroomFor(count())))}),
            padded.desc().byteCount());
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const Dims& size = input().size;
        const OnnxValue x = in[0].floats();
        const OnnxValue colors = x.sliced(placeOf(Axis::C), 0, input().colorChannels());
        const OnnxValue wide = bordered(colors, size, {2 * radius_ + 1, 2 * radius_ + 1}, Border::Reflect101);
        OnnxValue sum = x.like(0);
        OnnxValue total = sum;
        for (const Neighbour& each : neighbours_) {
            const OnnxValue value =
                wide.sliced(placeOf(Axis::H), radius_ + each.y, radius_ + each.y + size.h)
                    .sliced(placeOf(Axis::W), radius_ + each.x, radius_ + each.x + size.w);
            const OnnxValue distance =
                (value - colors).abs().reduced("ReduceSum", {placeOf(Axis::C)}) * strictness_;
            const OnnxValue weight =
                ((distance * distance - each.closeness) * -std::numbers::ln2).apply("Exp");
            sum = sum + weight * value;
            total = total + weight;
        }
        return resultOfPlanes(*this, withAlphaOf(sum / total, x, input()));
    }

private:
    struct Neighbour {
        int y = 0;
        int x = 0;
        /// The logarithm to base 2 of its weight at no difference in colour.
        double closeness = 0;
    };

    double count() const { return static_cast<double>(neighbours_.size()); }

    /// Its rows hold whole vectors, also for a run that starts at the last pixel.
    Tile paddedFor(const Region& out) const {
        const Dims size{out.size.n, out.size.c, out.size.h + 2 * std::int64_t{radius_},
                        roundUp(out.size.w, 8) + roundUp(2 * std::int64_t{radius_}, 8)};
        return {{DType::F32, Layout::parse("nchw"), size}, {{out.origin.n}, size}};
    }

    /// Calls `visit` with each neighbour's value in the channel of `at`, and the logarithm of its weight.
    template <class Visit>
    void forEachNeighbour(const TileReader& in, const Dims& at, Visit visit) const {
        for (const Neighbour& each : neighbours_) {
            const std::int64_t y = borderIndex(Border::Reflect101, at.h + each.y, input().size.h);
            const std::int64_t x = borderIndex(Border::Reflect101, at.w + each.x, input().size.w);
            double distance = 0;
            for (std::int64_t c = 0; c < input().colorChannels(); ++c) {
                distance += strictness_ * std::abs(in({at.n, c, y, x}) - in({at.n, c, at.h, at.w}));
            }
            visit(in({at.n, at.c, y, x}), std::max(each.closeness - distance * distance, -1e4));
        }
    }

    int radius_;
    double strictness_;
    std::vector<Neighbour> neighbours_;
};

std::shared_ptr<const Computation> prepareBilateral(const Arguments& args) {
    const TensorDesc& input = args.input();
    if (input.size.c > 4) {
        throw UserError(fmt::format("it takes up to four channels, but the input has {}; check its layout",
                                    input.size.c));
    }
    if (!isFloat(input.dtype) && sizeOf(input.dtype) == 4) {
        throw UserError(fmt::format("it does not take {}; put a depth_convert first", nameOf(input.dtype)),
                        Remedy::inserting("depth_convert to=f32"));
    }
    return std::make_shared<Bilateral>(input, args.whole(kBilateralRadius), args.number(kSigmaColor),
                                       args.number(kSigmaSpace));
}

}  // namespace

const Operation& operations::bilateral() {
    static const Operation operation{
        .name = "bilateral",
        .title = "Bilateral filter",
        .help = "Smooths noise and keeps edges: near neighbours of a like colour count most.",
        .keywords = "denoise noise smooth edge preserving surface blur",
        .parameters = {&kSigmaColor, &kSigmaSpace, &kBilateralRadius},
        .presets = {{"gentle", "For fine grain.", {{"sigma_space", 1.2}}},
                    {"strong", "For coarse noise.", {{"sigma_space", 5.0}}}},
        .prepare = prepareBilateral};
    return operation;
}

}  // namespace tl
