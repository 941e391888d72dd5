#include "core/ops/color/video_frame.h"

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/regions.h"
#include "core/ops/tile.h"

namespace tl {
namespace {

/// As in video_frame.cl.
struct Chroma {
    std::int32_t rowPitch;
    std::int32_t blue;
    std::int32_t red;
    std::int32_t blueRow = 0;
    std::int32_t redRow = 0;
};

Chroma chromaOf(FrameFormat format, const Dims& size) {
    const auto width = static_cast<std::int32_t>(size.w);
    if (format == FrameFormat::I420) {
        return {width / 2, 0, static_cast<std::int32_t>(size.h * size.w / 4)};
    }
    return format == FrameFormat::Nv12 ? Chroma{width, 0, 1} : Chroma{width, 1, 0};
}

class FrameConversion final : public Computation {
public:
    FrameConversion(const TensorDesc& input, const TensorDesc& output, FrameFormat format,
                    const ColorMatrix& matrix)
        : Computation(input, output),
          chroma_(chromaOf(format, output.size)),
          pairPitch_(format == FrameFormat::I420 ? 1 : 2),
          matrix_(matrix) {}

    std::vector<Tile> partialInputTiles(const Region& out) const override {
        return {bandsOf(input(), imagesOf(out), rowsOf(out),
                        {chromaRows(out, chroma_.blue), chromaRows(out, chroma_.red)})};
    }

    double reference(const TileReader& in, const Dims& at) const override {
        const Dims& size = output().size;
        const auto chroma = [&](std::int64_t first) {
            const std::int64_t place = first + at.h / 2 * chroma_.rowPitch + at.w / 2 * pairPitch_;
            return in({at.n, 0, size.h + place / size.w, place % size.w}) / white();
        };
        return white() *
               matrix_({in({at.n, 0, at.h, at.w}) / white(), chroma(chroma_.blue), chroma(chroma_.red)})
                   .at(at.c);
    }

    std::optional<double> relativeError() const override { return 0; }
    Interval outputRange(const Interval& input) const override {
        const Interval shares = matrix_.rangeOf({input.low / white(), input.high / white()}, 3);
        return {white() * shares.low, white() * shares.high};
    }
    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {rowSchedule("vectors", device, 8)};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        const auto firstRowOf = [&](std::int32_t plane) {
            const std::int64_t row = chromaRows(out.region, plane).first;
            return static_cast<std::int32_t>(output().size.h + in.rowInBuffer(row) - row);
        };
        Chroma chroma = chroma_;
        chroma.blueRow = firstRowOf(chroma.blue);
        chroma.redRow = firstRowOf(chroma.red);
        ProgramSource source(input(), output());
        source.define("IS_FLOAT", 0)
            .define("PAIR_PITCH", pairPitch_)
            .define("IS_CPU", schedule.group[0] == 1 ? 1 : 0)
            .define("IS_DENSE", output().layout.order().ends_with("wc") ? 1 : 0)
            .includeTally(schedule.countsFaults ? 1 : 0)
            .include("common/unaligned.cl")
            .include("common/pick.cl")
            .include("common/interleaved.cl")
            .include("color/color.cl")
            .include("color/video_frame.cl");
        return {
            {rowLaunch(source, "video_frame", schedule, in, out,
                       {KernelArgument::constants(matrix_.floats(white())), KernelArgument::value(chroma)})}};
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const Dims& size = output().size;
        const OnnxValue frame = in[0].floats() / white();
        const OnnxValue start = frame.graph().wholes({}, {size.h * size.w});
        const OnnxValue places =
            start +
            constantAlong(start, Axis::H, size.h, [this](auto y) { return (y >> 1) * chroma_.rowPitch; }) +
            constantAlong(start, Axis::W, size.w, [this](auto x) { return (x >> 1) * pairPitch_; });
        const auto chroma = [&](int first) {
            return frame.reshaped({size.n, 1, -1}).gathered(2, places + first);
        };
        const OnnxValue planes = OnnxValue::joined(
            {frame.sliced(placeOf(Axis::H), 0, size.h), chroma(chroma_.blue), chroma(chroma_.red)},
            placeOf(Axis::C));
        return resultOfPlanes(*this, matrix_(planes) * white());
    }

private:
    /// The input's rows that hold the samples of a band, in the plane that starts `plane` elements into the
    /// chroma.
    Span chromaRows(const Region& band, std::int64_t plane) const {
        const Dims& size = output().size;
        const auto rowOf = [&](std::int64_t y) {
            return size.h + (plane + y / 2 * chroma_.rowPitch) / size.w;
        };
        return {rowOf(rowsOf(band).first), rowOf(rowsOf(band).end - 1) + 1};
    }
    double white() const { return nominalRange(input().dtype).high; }

    Chroma chroma_;
    int pairPitch_;
    ColorMatrix matrix_;
};

}  // namespace

std::shared_ptr<const Computation> makeFrameConversion(const TensorDesc& input, FrameFormat format,
                                                       const ColorMatrix& matrix) {
    const Dims& size = input.size;
    // A raw format has already given each pixel its chroma.
    if (size.c == 3) {
        return makeMatrixConversion(input, 3, matrix);
    }
    if ((input.dtype != DType::U8 && input.dtype != DType::U16) || size.c != 1 || size.h % 3 != 0 ||
        size.w % 2 != 0) {
        throw UserError(
            fmt::format("a video frame is one u8 or u16 plane of even width and 3/2 of the picture's height, "
                        "but the input is {}",
                        input.text()));
    }
    if (size.h * size.w > kLargestNarrowIndex) {
        throw UserError(
            fmt::format("the frame has {} values; the limit is {}", size.h * size.w, kLargestNarrowIndex));
    }
    return std::make_shared<FrameConversion>(
        input, TensorDesc{input.dtype, input.layout.with(Axis::C), {size.n, 3, size.h / 3 * 2, size.w}},
        format, matrix);
}

}  // namespace tl
