#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/border.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/histogram/level_plan.h"
#include "core/ops/histogram/levels_onnx.h"
#include "core/ops/operation_list.h"
#include "kernels/host/histograms.h"

namespace tl {
namespace {

enum class ThresholdMethod { Otsu, Triangle, LocalMean };

const Parameter kThresholdMethod{.key = "method",
                                 .label = "Method",
                                 .help =
                                     "Otsu suits two classes of like size, triangle a few things on a "
                                     "background, and the local mean uneven light.",
                                 .kind = ParameterKind::Choice,
                                 .choices = {"otsu", "triangle", "local_mean"},
                                 .fallback = "otsu"};
const Parameter kMeanRadius{
    .key = "radius",
    .label = "Radius",
    .help = "The pixels on each side that make the mean. OpenCV's block size is twice this, plus 1.",
    .fallback = 15.0,
    .isWhole = true,
    .limits = {1, 127},
    .slider = Interval{1, 60},
    .onlyWith = Condition{"method", {"local_mean"}}};
const Parameter kMeanOffset{
    .key = "offset",
    .label = "Offset",
    .help = "How far the threshold lies below the mean, in stored values. It is OpenCV's C.",
    .derive = [](const Arguments& args) -> Value {
        const double offset = nominalRange(args.input().dtype).width() / 25;
        return isFloat(args.input().dtype) ? offset : std::round(offset);
    },
    .whenAbsent = "4% of the type's range",
    .limits = {-1e30, 1e30},
    .deriveSlider =
        [](const Arguments& args) {
            return Interval{-nominalRange(args.input().dtype).width() / 5,
                            nominalRange(args.input().dtype).width() / 5};
        },
    .onlyWith = Condition{"method", {"local_mean"}}};
const Parameter kInvert{.key = "invert",
                        .label = "Invert",
                        .help = "Make what is at or below the threshold white, and the rest black.",
                        .kind = ParameterKind::Flag,
                        .fallback = false};

std::string thresholdText(DType type, int level, const LevelScale& scale) {
    return isFloat(type) ? fmt::format("{:.5g}", 2 * ((level + 0.5) / scale.scale + scale.halfLow))
                         : fmt::format("{}", level + limitsOf(type).low);
}

OnnxValue blackOrWhite(const OnnxValue& isAbove, DType type, bool inverts) {
    const Interval range = nominalRange(type);
    return (inverts ? isAbove.apply("Not") : isAbove).as(StoredType::F32) * range.width() + range.low;
}

class GlobalThreshold final : public LevelComputation {
public:
    GlobalThreshold(const TensorDesc& input, bool byTriangle, bool inverts)
        : LevelComputation(input), byTriangle_(byTriangle ? 1 : 0), inverts_(inverts) {}

    std::int64_t scratchBytes(const Region& in, const Region& /*out*/) const override {
        return bytesFor(in, 1);
    }

    std::string finding(const TileReader& in, const Region& out) const override {
        return findingOf(input(), kTitle, [&](std::int64_t c) {
            const auto plane = foundIn(in, {out.origin.n, c});
            return thresholdText(input().dtype, plane->level, plane->scale);
        });
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        LevelPlan plan(*this, schedule, in, out);
        const std::size_t scales = plan.findScales();
        const std::size_t counts = plan.count(Binning::Level, wholePlane(), scales);
        const std::size_t thresholds = plan.addBuffer(sizeof(std::int32_t));
        plan.thenOnHost(
            {isFloat(input().dtype) ? std::vector{counts, scales} : std::vector{counts}, thresholds,
             [byTriangle = byTriangle_, desc = input(), size = levelCount()](const HostInputs& from,
                                                                             std::span<std::byte> to) {
                 const std::span levels = viewAs<std::int32_t>(to);
                 find_thresholds(viewAs<std::uint32_t>(from[0]).data(), static_cast<int>(levels.size()), size,
                                 byTriangle, levels.data());
                 return findingOf(desc, kTitle, [&](std::int64_t c) {
                     return thresholdText(desc.dtype, levels[c],
                                          from.size() > 1 ? viewAs<LevelScale>(from[1])[c] : LevelScale());
                 });
             },
             fmt::format("find_thresholds(from[0], {}, {}, {}, to)", plan.planes(), levelCount(),
                         byTriangle_)});
        return plan.map(Mapping::Threshold, scales, thresholds, inverts_);
    }

private:
    static constexpr std::string_view kTitle = "threshold";

    struct Found {
        LevelScale scale;
        int level = 0;
    };

    std::shared_ptr<const Found> foundIn(const TileReader& in, const Dims& plane) const {
        return ofPlane(in, plane, [&] {
            const LevelScale scale = scaleOf(in, plane);
            Found found{scale};
            find_thresholds(countLevels(in, plane, scale, wholePlane()).data(), 1, levelCount(), byTriangle_,
                            &found.level);
            return found;
        });
    }

    double mapped(const TileReader& in, const Dims& at) const override {
        const auto plane = foundIn(in, at);
        const Interval range = nominalRange(input().dtype);
        return (levelOf(in(at), plane->scale) > plane->level) != inverts_ ? range.high : range.low;
    }

    OnnxValue mappedInOnnx(const OnnxValue& colors) const override {
        if (byTriangle_ != 0) {
            throw UserError("ONNX has no operators for the search of method=triangle");
        }
        const Dims& size = input().size;
        const OnnxValue levels = levelsInOnnx(*this, colors);
        const OnnxValue counts =
            histogramsInOnnx(*this, levels, size.n * input().colorChannels(), size.h * size.w);
        const OnnxValue moments = counts * everyLevel(*this, colors.graph());
        const OnnxValue below = counts.accumulated(1);
        const OnnxValue above = -below + static_cast<double>(size.h * size.w);
        const OnnxValue momentBelow = moments.accumulated(1);
        const OnnxValue gap =
            momentBelow / below.max(1) - (moments.reduced("ReduceSum", {1}) - momentBelow) / above.max(1);
        const OnnxValue best =
            (below * above * gap * gap)
                .apply("ArgMax", {}, {{"axis", ModelAttribute::whole(1)}}, StoredType::S64);
        return blackOrWhite(levels > best.as(StoredType::F32).reshaped({size.n, -1, 1, 1}), input().dtype,
                            inverts_);
    }

    int byTriangle_;
    bool inverts_;
};

/// As OpenCV's adaptiveThreshold with the mean: white where the level plus the offset is above the rounded
/// mean.
class LocalThreshold final : public LevelComputation {
public:
    LocalThreshold(const TensorDesc& input, int radius, double offset, bool inverts)
        : LevelComputation(input), radius_(radius), offset_(static_cast<float>(offset)), inverts_(inverts) {}

    std::int64_t scratchBytes(const Region& in, const Region& /*out*/) const override {
        return 4 * in.size.product() + bytesFor(in, 0);
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        return LevelPlan(*this, schedule, in, out).thresholdAtLocalMean(radius_, offset_, inverts_);
    }

private:
    struct RowSums {
        LevelScale scale;
        std::vector<std::uint32_t> sums;
    };

    double mapped(const TileReader& in, const Dims& at) const override {
        const Dims& size = input().size;
        const auto plane = ofPlane(in, at, [&] {
            RowSums made{scaleOf(in, at), std::vector<std::uint32_t>(size.h * size.w)};
            for (std::int64_t i = 0; i < size.h * size.w; ++i) {
                for (std::int64_t x = i % size.w - radius_; x <= i % size.w + radius_; ++x) {
                    made.sums[i] += levelOf(
                        in({at.n, at.c, i / size.w, borderIndex(Border::Replicate, x, size.w)}), made.scale);
                }
            }
            return made;
        });
        double sum = 0;
        for (std::int64_t y = at.h - radius_; y <= at.h + radius_; ++y) {
            sum += plane->sums[borderIndex(Border::Replicate, y, size.h) * size.w + at.w];
        }
        const double mean = std::round(sum / (2 * radius_ + 1) / (2 * radius_ + 1));
        const double margin = std::ceil(offset_ * 0.5F * plane->scale.scale);
        const Interval range = nominalRange(input().dtype);
        return (levelOf(in(at), plane->scale) + margin > mean) != inverts_ ? range.high : range.low;
    }

    OnnxValue mappedInOnnx(const OnnxValue& colors) const override {
        const int side = 2 * radius_ + 1;
        const OnnxValue levels = levelsInOnnx(*this, colors);
        // A window's sum is the difference of two running sums, which doubles hold exactly.
        OnnxValue sums = padded(bordered(levels, input().size, {side, side}, Border::Replicate), {1, 1}, 0)
                             .as(StoredType::F64);
        for (const Axis axis : {Axis::H, Axis::W}) {
            const OnnxValue running = sums.accumulated(placeOf(axis));
            sums = running.sliced(placeOf(axis), side, side + input().size[axis]) -
                   running.sliced(placeOf(axis), 0, input().size[axis]);
        }
        const OnnxValue mean = (sums / (side * side) + 0.5).floor().as(StoredType::F32);
        const OnnxValue margin = (OnnxScale::of(*this, colors).scale * (offset_ * 0.5F)).apply("Ceil");
        return blackOrWhite(levels + margin > mean, input().dtype, inverts_);
    }

    int radius_;
    float offset_;
    bool inverts_;
};

std::shared_ptr<const Computation> prepareThreshold(const Arguments& args) {
    const auto method = args.choice<ThresholdMethod>(kThresholdMethod);
    if (method == ThresholdMethod::LocalMean) {
        return std::make_shared<LocalThreshold>(args.input(), args.whole(kMeanRadius),
                                                args.number(kMeanOffset), args.flag(kInvert));
    }
    return std::make_shared<GlobalThreshold>(args.input(), method == ThresholdMethod::Triangle,
                                             args.flag(kInvert));
}

}  // namespace

const Operation& operations::autoThreshold() {
    static const Operation operation{
        .name = "auto_threshold",
        .title = "Automatic threshold",
        .help = "Finds a threshold for each channel, and makes what is above it white.",
        .keywords = "otsu triangle adaptive binarize binary mask segment",
        .parameters = {&kThresholdMethod, &kMeanRadius, &kMeanOffset, &kInvert},
        .presets = {{"cells", "A few bright things on a dark background.", {{"method", "triangle"}}},
                    {"text", "Ink on unevenly lit paper.", {{"method", "local_mean"}}}},
        .recipes = {{"Clean a page",
                     "Make unevenly lit paper white and its ink black.",
                     {{"method", "local_mean"}}}},
        .prepare = prepareThreshold};
    return operation;
}

}  // namespace tl
