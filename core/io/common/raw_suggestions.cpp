#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/io/common/input_options.h"

namespace tl {
namespace {

constexpr std::size_t kMaxSuggestions = 12;

struct Size {
    std::int64_t height;
    std::int64_t width;
};

/// What a pixel may consist of.
struct Pixel {
    DType dtype;
    std::int64_t channels;
};

/// Inputs of well-known networks, then video and sensor frames.
constexpr auto kCommonSizes = std::to_array<Size>({
    {224, 224},   {256, 256},   {512, 512},   {640, 640},   {299, 299},   {384, 384},   {416, 416},
    {320, 320},   {300, 300},   {227, 227},   {1024, 1024}, {128, 128},   {112, 112},   {64, 64},
    {32, 32},     {28, 28},     {1080, 1920}, {720, 1280},  {480, 640},   {2160, 3840}, {1440, 2560},
    {240, 320},   {360, 640},   {600, 800},   {768, 1024},  {960, 1280},  {1024, 1280}, {1200, 1920},
    {1200, 1600}, {480, 720},   {576, 720},   {288, 352},   {512, 640},   {1088, 1920}, {2160, 4096},
    {4320, 7680}, {3000, 4000}, {3024, 4032}, {1944, 2592}, {2048, 2448},
});

constexpr auto kAspects = std::to_array<Size>({{1, 1}, {3, 4}, {9, 16}, {2, 3}});

constexpr auto kPixels = std::to_array<Pixel>({
    {DType::U8, 3},
    {DType::F32, 3},
    {DType::U8, 1},
    {DType::F16, 3},
    {DType::U8, 4},
    {DType::U16, 1},
    {DType::F32, 1},
    {DType::F16, 1},
    {DType::U16, 3},
    {DType::F32, 4},
    {DType::F16, 4},
    {DType::U16, 4},
});

std::int64_t bytesOf(const Pixel& pixel) {
    return pixel.channels * sizeOf(pixel.dtype);
}

/// Keeps, in the order offered, what fills the file exactly.
class Suggestions {
public:
    explicit Suggestions(std::int64_t fileBytes) : fileBytes_(fileBytes) {}

    void offer(std::int64_t count, const Size& size, const Pixel& pixel) {
        if (count * size.height * size.width * bytesOf(pixel) != fileBytes_) {
            return;
        }
        const Shape planar{count, pixel.channels, size.height, size.width};
        if (pixel.channels == 1) {
            add(pixel.dtype, count == 1 ? Shape{size.height, size.width} : planar);
            return;
        }
        // Networks take floats in planes; cameras and decoders interleave integers.
        if (isFloat(pixel.dtype)) {
            add(pixel.dtype, planar);
        }
        add(pixel.dtype, count == 1 ? Shape{size.height, size.width, pixel.channels}
                                    : Shape{count, size.height, size.width, pixel.channels});
    }

    /// One format of each size in bytes stands for those that have the same.
    void offerFormats(const Size& size) {
        constexpr std::array<std::pair<PixelFormat, int>, 5> kBitsPerPixel{{{PixelFormat::Raw10, 10},
                                                                            {PixelFormat::Nv12, 12},
                                                                            {PixelFormat::Raw12, 12},
                                                                            {PixelFormat::Yuyv, 16},
                                                                            {PixelFormat::P010, 24}}};
        for (const auto& [format, bits] : kBitsPerPixel) {
            const bool isVideoSize = size.width > size.height && size.width >= 320;
            if (isVideoSize && size.height * size.width * bits == 8 * fileBytes_ &&
                found_.size() < kMaxSuggestions) {
                found_.push_back(RawOptions::parse(fmt::format(
                    "format={} shape={},{}", kPixelFormatNames.at(static_cast<std::size_t>(format)),
                    size.height, size.width)));
            }
        }
    }

    std::vector<RawOptions> take() { return std::move(found_); }

private:
    void add(DType dtype, const Shape& shape) {
        const RawOptions options{dtype, shape};
        if (found_.size() < kMaxSuggestions && std::ranges::count(found_, options) == 0) {
            found_.push_back(options);
        }
    }

    std::int64_t fileBytes_;
    std::vector<RawOptions> found_;
};

std::int64_t squareRoot(std::int64_t value) {
    return std::llround(std::sqrt(value));
}

/// The squarest size of that many pixels, if its sides are within a factor of four; else one row.
Size squarestSize(std::int64_t pixels) {
    for (std::int64_t height = squareRoot(pixels); height > 0 && 4 * height * height >= pixels; --height) {
        if (pixels % height == 0) {
            return {height, pixels / height};
        }
    }
    return {1, pixels};
}

}  // namespace

std::vector<RawOptions> suggestRawOptions(std::int64_t fileBytes) {
    if (fileBytes <= 0) {
        return {};
    }
    Suggestions suggestions(fileBytes);
    const auto offerCommonSizes = [&suggestions](std::int64_t count) {
        for (const Pixel& pixel : kPixels) {
            for (const Size& size : kCommonSizes) {
                suggestions.offer(count, size, pixel);
            }
        }
    };
    offerCommonSizes(1);
    std::ranges::for_each(kCommonSizes, [&](const Size& size) { suggestions.offerFormats(size); });
    for (const Size& aspect : kAspects) {
        for (const Pixel& pixel : kPixels) {
            const std::int64_t scale =
                squareRoot(fileBytes / bytesOf(pixel) / (aspect.height * aspect.width));
            suggestions.offer(1, {aspect.height * scale, aspect.width * scale}, pixel);
        }
    }
    for (std::int64_t batch = 2; batch <= 256; batch *= 2) {
        offerCommonSizes(batch);
    }
    for (const Pixel& pixel : kPixels) {
        suggestions.offer(1, squarestSize(fileBytes / bytesOf(pixel)), pixel);
    }
    return suggestions.take();
}

}  // namespace tl
