#include "core/io/arrays/pixel_formats.h"

#include "core/base/parallel.h"

namespace tl {
namespace {

std::int64_t halfOf(std::int64_t length) {
    return (length + 1) / 2;
}

/// MIPI CSI-2: each group has its pixels' high bytes, and then one byte with all their low bits.
void unpackMipiRow(const std::byte* packed, int lowBits, std::int64_t width, std::uint16_t* values) {
    const std::int64_t group = 8 / lowBits;
    for (std::int64_t x = 0; x < width; ++x) {
        const std::byte* bytes = packed + x / group * (group + 1);
        const unsigned low =
            std::to_integer<unsigned>(bytes[group]) >> (x % group * lowBits) & ((1U << lowBits) - 1);
        values[x] = static_cast<std::uint16_t>(std::to_integer<unsigned>(bytes[x % group]) << lowBits | low);
    }
}

/// Where a row's samples of one component start in the frame, and how far apart they are, in samples.
struct Component {
    std::int64_t first = 0;
    std::int64_t step = 1;
};

std::array<Component, 3> componentsOfRow(const RawOptions& raw, std::int64_t y) {
    const std::int64_t width = raw.shape[1];
    const std::int64_t luma = raw.shape[0] * width;
    const std::int64_t pairs = luma + y / 2 * 2 * halfOf(width);
    const std::int64_t blue = luma + y / 2 * halfOf(width);
    const std::int64_t row = y * 4 * halfOf(width);
    switch (raw.format) {
    case PixelFormat::Nv21: return {{{y * width}, {pairs + 1, 2}, {pairs, 2}}};
    case PixelFormat::I420: return {{{y * width}, {blue}, {blue + halfOf(raw.shape[0]) * halfOf(width)}}};
    case PixelFormat::Yuyv: return {{{row, 2}, {row + 1, 4}, {row + 3, 4}}};
    case PixelFormat::Uyvy: return {{{row + 1, 2}, {row, 4}, {row + 2, 4}}};
    default: return {{{y * width}, {pairs, 2}, {pairs + 1, 2}}};
    }
}

template <class Sample>
void unpackVideoRow(const RawOptions& raw, std::int64_t y, const std::byte* frame, std::byte* picture) {
    const auto [luma, blue, red] = componentsOfRow(raw, y);
    const auto* samples = reinterpret_cast<const Sample*>(frame);
    Sample* pixel = reinterpret_cast<Sample*>(picture) + 3 * y * raw.shape[1];
    for (std::int64_t x = 0; x < raw.shape[1]; ++x, pixel += 3) {
        pixel[0] = samples[luma.first + x * luma.step];
        pixel[1] = samples[blue.first + x / 2 * blue.step];
        pixel[2] = samples[red.first + x / 2 * red.step];
    }
}

}  // namespace

std::vector<RawPlane> planesOfFormat(const RawOptions& raw) {
    checkedByteCount(raw.shape, 3 * sizeOf(raw.dtype));
    const std::int64_t height = raw.shape[0];
    const std::int64_t width = raw.shape[1];
    const auto plane = [&](std::int64_t rows, std::int64_t bytes) {
        return RawPlane{rows, bytes, raw.rowStride.value_or(bytes)};
    };
    const RawPlane small{halfOf(height), halfOf(width), halfOf(raw.rowStride.value_or(width))};
    switch (raw.format) {
    case PixelFormat::Raw10: return {plane(height, 5 * halfOf(halfOf(width)))};
    case PixelFormat::Raw12: return {plane(height, 3 * halfOf(width))};
    case PixelFormat::I420: return {plane(height, width), small, small};
    case PixelFormat::Yuyv:
    case PixelFormat::Uyvy: return {plane(height, 4 * halfOf(width))};
    default:
        return {plane(height, width * sizeOf(raw.dtype)),
                plane(halfOf(height), 2 * halfOf(width) * sizeOf(raw.dtype))};
    }
}

StoredArray unpackFrame(const RawOptions& raw, const Bytes& frame) {
    Shape shape = raw.shape;
    shape.resize(raw.isYCbCr() ? 3 : 2, 3);
    StoredArray array{storedTypeOf(raw.dtype), shape, Bytes(checkedByteCount(shape, sizeOf(raw.dtype))),
                      Layout::parse(raw.isYCbCr() ? "hwc" : "hw")};
    const std::int64_t rowBytes = planesOfFormat(raw).front().rowBytes;
    parallelFor(shape[0], [&](std::int64_t y) {
        if (raw.isYCbCr()) {
            (raw.dtype == DType::U8
                 ? unpackVideoRow<std::uint8_t>
                 : unpackVideoRow<std::uint16_t>)(raw, y, frame.data(), array.bytes.data());
        } else {
            unpackMipiRow(frame.data() + y * rowBytes, raw.format == PixelFormat::Raw10 ? 2 : 4, shape[1],
                          reinterpret_cast<std::uint16_t*>(array.bytes.data()) + y * shape[1]);
        }
    });
    if (raw.isYCbCr()) {
        array.notes.emplace_back(
            "its channels are Y, Cb and Cr as stored; the step 'color conversion=ycbcr_to_rgb range=limited' "
            "makes RGB");
    }
    return array;
}

}  // namespace tl
