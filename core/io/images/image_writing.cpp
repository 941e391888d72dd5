#include "core/io/images/image_writing.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/io/images/modules.h"

namespace tl {
namespace {

constexpr std::int64_t kMaxChannels = 1024;

bool endsInAlphaByCount(const TensorDesc& desc) {
    return desc.size.c == 2 || desc.size.c == 4;
}

template <class Sample>
Tensor dividedByAlpha(const Tensor& pixels) {
    constexpr std::uint32_t kOpaque = std::numeric_limits<Sample>::max();
    TensorDesc desc = pixels.desc();
    desc.alpha = Alpha::Straight;
    Bytes bytes = Bytes::copyOf(pixels.bytes());
    auto* samples = reinterpret_cast<Sample*>(bytes.data());
    for (std::int64_t at = 0; at < desc.elementCount(); at += desc.size.c) {
        const std::uint32_t alpha = samples[at + desc.size.c - 1];
        for (std::int64_t i = at; alpha > 0 && i < at + desc.size.c - 1; ++i) {
            samples[i] = std::min(kOpaque, (samples[i] * kOpaque + alpha / 2) / alpha);
        }
    }
    return {desc, std::move(bytes)};
}

}  // namespace

std::string ImageWriter::obstacle(const TensorDesc& desc) const {
    const Dims& size = desc.size;
    if (std::ranges::count(types, desc.dtype) == 0) {
        return fmt::format("{} values", nameOf(desc.dtype));
    }
    if (channels.empty() ? size.c > kMaxChannels : std::ranges::count(channels, size.c) == 0) {
        return size.c == 1 ? "a single channel" : fmt::format("{} channels", size.c);
    }
    if (!channels.empty() && desc.alpha != Alpha::Unstated && desc.hasAlpha() != endsInAlphaByCount(desc)) {
        return fmt::format("{} channels whose last {} alpha, which a channels step can drop", size.c,
                           desc.hasAlpha() ? "is" : "is not");
    }
    if (std::max(size.h, size.w) > maxSide) {
        return fmt::format("more than {} pixels a side", maxSide);
    }
    return size.n > 1 && !hasPages ? fmt::format("a batch of {} images", size.n) : "";
}

std::vector<std::string> ImageWriter::notes(const TensorDesc& desc) const {
    std::vector<std::string> result;
    if (desc.alpha == Alpha::Unstated && endsInAlphaByCount(desc) && !channels.empty()) {
        result.emplace_back("the last channel is written as alpha");
    }
    if (desc.alpha == Alpha::Premultiplied && !channels.empty()) {
        result.emplace_back(
            "the premultiplied colours are divided by alpha, as the format holds only straight alpha");
    }
    if (desc.alpha == Alpha::Straight && format == ImageFormat::OpenExr) {
        result.emplace_back(
            "straight alpha is kept and marked as such, but other programs take an EXR for premultiplied");
    }
    if (!desc.profile.isEmpty() && !hasProfile) {
        result.emplace_back("the ICC profile is left out; PNG, TIFF, JPEG and WebP keep it");
    }
    return result;
}

std::vector<unsigned char> ImageWriter::encode(const Tensor& tensor, const SaveOptions& options) const {
    Tensor pixels = tensor.withLayout(Layout::parse("nhwc"));
    if (pixels.desc().alpha == Alpha::Premultiplied && !channels.empty()) {
        pixels = pixels.desc().dtype == DType::U8 ? dividedByAlpha<std::uint8_t>(pixels)
                                                  : dividedByAlpha<std::uint16_t>(pixels);
    }
    return codecFor(format).encode(pixels, format, options);
}

}  // namespace tl
