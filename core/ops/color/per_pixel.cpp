#include "core/ops/color/per_pixel.h"

#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/tile.h"

namespace tl {
namespace {

TensorDesc withColors(TensorDesc desc, int colors) {
    if (desc.colorChannels() != 3) {
        throw UserError(
            fmt::format("it needs three colour channels, but the input has {}; check its layout, or put a "
                        "channels step first",
                        desc.colorChannels()));
    }
    requireColorType(desc.dtype);
    desc.size.c += colors - 3;
    return desc;
}

}  // namespace

void requireColorType(DType type) {
    if (!isFloat(type) && type != DType::U8 && type != DType::U16) {
        throw UserError(fmt::format("colours cannot be {}; put a depth_convert to u8, u16 or a float first",
                                    nameOf(type)),
                        Remedy::inserting("depth_convert to=f32"));
    }
}

PerPixelComputation::PerPixelComputation(const TensorDesc& input, int outputColors)
    : Computation(input, withColors(input, outputColors)) {}

Color PerPixelComputation::colorAt(const TileReader& in, const Dims& at) const {
    const auto share = [&](std::int64_t c) { return in({at.n, c, at.h, at.w}) / white_; };
    return {share(0), share(1), share(2)};
}

double PerPixelComputation::reference(const TileReader& in, const Dims& at) const {
    return at.c == output().colorChannels() ? in({at.n, 3, at.h, at.w})
                                            : white_ * convert(colorAt(in, at)).at(at.c);
}

std::optional<double> PerPixelComputation::relativeError() const {
    return 8 * kRoundoff;
}

double PerPixelComputation::absoluteError(const TileReader& in, const Dims& at) const {
    return at.c == output().colorChannels() ? 0 : white_ * errorOf(colorAt(in, at)).at(at.c);
}

Interval PerPixelComputation::outputRange(const Interval& input) const {
    const Interval shares = rangeOf({input.low / white_, input.high / white_});
    const Interval colors{white_ * shares.low, white_ * shares.high};
    return output().hasAlpha() ? Interval{std::min(colors.low, input.low), std::max(colors.high, input.high)}
                               : colors;
}

std::vector<Schedule> PerPixelComputation::schedules(const DeviceTraits& device) const {
    return {device.isCpu ? Schedule{"chunks", {1, 1}, {8, 1024}}
                         : Schedule{"vectors", {std::min(128, device.maxGroupSize), 1}, {8, 1}}};
}

DevicePlan PerPixelComputation::plan(const Schedule& schedule, const Tile& in, const Tile& /*out*/) const {
    const std::int64_t pixels = in.region.size.product() / input().size.c;
    ProgramSource source(input(), output());
    source.define("COLORS", output().colorChannels())
        .define("ALPHA", input().hasAlpha() ? 1 : 0)
        .define("CHANNELS_INNERMOST", input().hasChannelsInnermost() ? 1 : 0)
        .define("IS_FLOAT", isFloat(input().dtype) ? 1 : 0)
        .define("VECTORS", schedule.item[1])
        .includeTally(schedule.countsFaults ? 1 : 0)
        .include("common/unaligned.cl")
        .include("common/pick.cl")
        .include("common/interleaved.cl");
    const std::vector<float> data = includeIn(source);
    return {{{source.include("color/per_pixel.cl").text(),
              "per_pixel",
              {KernelArgument::input(), KernelArgument::output(), KernelArgument::constants(data),
               KernelArgument::value(pixels), KernelArgument::value(in.desc().strides().c),
               KernelArgument::value(static_cast<float>(white_))},
              {divideUp(pixels, std::int64_t{8} * schedule.item[1]), 1, 1},
              schedule.group}}};
}

OnnxTensor PerPixelComputation::toOnnx(const std::vector<OnnxTensor>& in) const {
    const OnnxValue planes = in[0].floats();
    const OnnxValue colors =
        convertInOnnx(picked(planes, Axis::C, input().size.c, {0, 1, 2}) / white_) * white_;
    return resultOfPlanes(
        *this, withAlphaOf(output().colorChannels() == 1 ? channelOf(colors, 0) : colors, planes, input()));
}

}  // namespace tl
