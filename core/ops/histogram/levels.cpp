#include "core/ops/histogram/levels.h"

#include <cmath>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/ops/common/border.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/histogram/level_plan.h"
#include "kernels/host/histograms.h"

namespace tl {

LevelScale LevelScale::over(const Interval& span, double most) {
    std::array<float, 2> scale{};
    scale_over(span.low, span.high, most, scale.data());
    return {scale[0], scale[1]};
}

LevelScale LevelScale::ofFloats(const Interval& span) {
    std::array<float, 2> scale{};
    scale_of_floats(span.low, span.high, scale.data());
    return {scale[0], scale[1]};
}

float LevelScale::shareOf(double value, float most) const {
    const float share = (static_cast<float>(value) * 0.5F - halfLow) * scale;
    return share > 0 ? std::min(share, most) : 0;
}

LevelComputation::LevelComputation(const TensorDesc& input) : Computation(input, input) {
    if (!isFloat(input.dtype) && sizeOf(input.dtype) == 4) {
        throw UserError(fmt::format("it does not take {}; put a depth_convert first", nameOf(input.dtype)),
                        Remedy::inserting("depth_convert to=f32"));
    }
    if (input.size.h * input.size.w > kLargestNarrowIndex) {
        throw UserError(fmt::format("an image has more than {} pixels", kLargestNarrowIndex));
    }
}

Region LevelComputation::inputRegion(const Region& out) const {
    return bandOf(input(), imagesOf(out), {0, input().size.h});
}

double LevelComputation::reference(const TileReader& in, const Dims& at) const {
    return at.c == input().colorChannels() || std::isnan(in(at)) ? in(at) : mapped(in, at);
}

Interval LevelComputation::outputRange(const Interval& input) const {
    const Interval colors = nominalRange(output().dtype);
    return output().hasAlpha() ? Interval{std::min(colors.low, input.low), std::max(colors.high, input.high)}
                               : colors;
}

std::vector<Schedule> LevelComputation::schedules(const DeviceTraits& device) const {
    const bool fits = levelCount() * std::int64_t{sizeof(std::uint32_t)} < device.localBytes;
    return {{fits ? LevelPlan::kLocalBins : "global bins",
             {device.isCpu ? 1 : std::min(128, device.maxGroupSize), 1},
             {device.isCpu ? 4096 : 8, 1}}};
}

std::vector<double> LevelComputation::finiteValuesOf(const TileReader& in, const Dims& plane) const {
    std::vector<double> values;
    for (Dims at{plane.n, plane.c}; at.h < input().size.h; ++at.h) {
        for (at.w = 0; at.w < input().size.w; ++at.w) {
            if (std::isfinite(in(at))) {
                values.push_back(in(at));
            }
        }
    }
    return values;
}

LevelScale LevelComputation::scaleOf(const TileReader& in, const Dims& plane) const {
    if (!isFloat(input().dtype)) {
        return {};
    }
    const std::vector<double> values = finiteValuesOf(in, plane);
    return LevelScale::ofFloats(
        values.empty() ? Interval() : Interval{std::ranges::min(values), std::ranges::max(values)});
}

int LevelComputation::levelOf(double value, const LevelScale& scale) const {
    return static_cast<int>(isFloat(input().dtype) ? std::floor(scale.shareOf(value, 65535) + 0.5F)
                                                   : value - limitsOf(input().dtype).low);
}

double LevelComputation::valueAtLevel(float level) const {
    return isFloat(input().dtype) ? level * (1.0F / 65535) : std::rint(level) + limitsOf(input().dtype).low;
}

std::vector<std::uint32_t> LevelComputation::countLevels(const TileReader& in, const Dims& plane,
                                                         const LevelScale& scale, const Cells& cells,
                                                         Binning binning) const {
    std::vector<std::uint32_t> counts(static_cast<std::size_t>(cells.total()) * levelCount());
    for (int y = 0; y < cells.size.y * cells.count.y; ++y) {
        for (int x = 0; x < cells.size.x * cells.count.x; ++x) {
            const double value = in({plane.n, plane.c, borderIndex(Border::Reflect101, y, input().size.h),
                                     borderIndex(Border::Reflect101, x, input().size.w)});
            const std::size_t cell = y / cells.size.y * cells.count.x + x / cells.size.x;
            counts[cell * levelCount() + levelOf(value, scale)] +=
                std::isnan(value) && binning == Binning::Level ? 0 : 1;
        }
    }
    return counts;
}

std::int64_t LevelComputation::bytesFor(const Region& in, int cells) const {
    return in.size.n * input().colorChannels() * (std::int64_t{6} * cells * levelCount() + 64);
}

std::string findingOf(const TensorDesc& input, std::string_view title,
                      const std::function<std::string(std::int64_t)>& ofPlane) {
    constexpr std::int64_t kMostPlanes = 4;
    std::vector<std::string> parts;
    for (std::int64_t c = 0; c < std::min(input.colorChannels(), kMostPlanes); ++c) {
        parts.push_back(ofPlane(c));
    }
    return fmt::format("{} {}{}{}", title, fmt::join(parts, ", "),
                       input.colorChannels() > kMostPlanes ? ", …" : "",
                       input.size.n > 1 ? " in the first image" : "");
}

OnnxTensor LevelComputation::toOnnx(const std::vector<OnnxTensor>& in) const {
    const OnnxValue x = in[0].floats();
    const OnnxValue colors = x.sliced(placeOf(Axis::C), 0, input().colorChannels());
    return resultOfPlanes(*this, withAlphaOf(mappedInOnnx(colors), x, input()));
}

}  // namespace tl
