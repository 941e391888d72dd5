#include "core/io/images/codec/color_models.h"

#include <algorithm>
#include <cmath>

#include <lcms2.h>

#include "core/io/images/codec/support.h"

namespace tl {
namespace {

constexpr std::int64_t kInks = 4;

void convertThroughProfile(const Page& cmyk, std::span<const std::byte> inks, std::span<std::byte> rgb) {
    using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
    const std::span<const std::byte> icc = cmyk.profile.bytes();
    const Profile source(cmsOpenProfileFromMem(icc.data(), icc.size()), cmsCloseProfile);
    const Profile target(cmsCreate_sRGBProfile(), cmsCloseProfile);
    const cmsUInt32Number samples = BYTES_SH(traitsOf(cmyk.type).size) | EXTRA_SH(cmyk.shape[2] - kInks);
    const Owned<void> transform(
        source ? cmsCreateTransform(source.get(), COLORSPACE_SH(PT_CMYK) | CHANNELS_SH(kInks) | samples,
                                    target.get(), COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3) | samples,
                                    INTENT_PERCEPTUAL, cmsFLAGS_COPY_ALPHA)
               : nullptr,
        cmsDeleteTransform);
    if (!transform) {
        throw UserError("its CMYK profile is damaged; remove the profile, or convert the image to RGB");
    }
    const std::int64_t rows = cmyk.shape[0];
    for (std::int64_t row = 0; row < rows; ++row) {
        cmsDoTransform(transform.get(), &inks[inks.size() / rows * row], &rgb[rgb.size() / rows * row],
                       cmyk.shape[1]);
    }
}

template <class Sample>
void convertByFormula(std::size_t channels, const Sample* inks, std::span<Sample> rgb) {
    constexpr std::uint32_t kFull = std::numeric_limits<Sample>::max();
    for (std::size_t at = 0; at < rgb.size(); at += channels - 1, inks += channels) {
        for (std::size_t c = 0; c < 3; ++c) {
            rgb[at + c] = ((kFull - inks[c]) * (kFull - inks[3]) + kFull / 2) / kFull;
        }
        std::copy(inks + kInks, inks + channels, rgb.data() + at + 3);
    }
}

}  // namespace

void describeCmykAsRgb(Page& page) {
    constexpr std::int64_t kMostChannels = kInks + 7;
    if (page.alpha == Alpha::Premultiplied || page.shape[2] > kMostChannels) {
        throw UserError(
            "CMYK that is premultiplied, or has more than 7 other channels, cannot be read; convert it to "
            "RGB");
    }
    page.notes.emplace_back(page.profile.isEmpty()
                                ? "CMYK is converted to RGB by formula, as it has no ICC profile"
                                : "CMYK is converted to sRGB through its ICC profile");
    page.profile = {};
    --page.shape[2];
}

void convertCmyk(const Page& cmyk, std::span<const std::byte> inks, std::span<std::byte> rgb) {
    if (!cmyk.profile.isEmpty()) {
        convertThroughProfile(cmyk, inks, rgb);
    } else if (cmyk.type == StoredType::U8) {
        convertByFormula(cmyk.shape[2], reinterpret_cast<const std::uint8_t*>(inks.data()),
                         viewAs<std::uint8_t>(rgb));
    } else {
        convertByFormula(cmyk.shape[2], reinterpret_cast<const std::uint16_t*>(inks.data()),
                         viewAs<std::uint16_t>(rgb));
    }
}

void invertInks(const Page& cmyk, std::span<std::byte> inks) {
    const std::size_t size = traitsOf(cmyk.type).size;
    for (std::size_t at = 0; at < inks.size(); at += size * cmyk.shape[2]) {
        for (std::byte& part : inks.subspan(at, size * kInks)) {
            part = ~part;
        }
    }
}

void convertYCbCr(std::span<std::byte> pixels) {
    const std::span samples = viewAs<std::uint8_t>(pixels);
    const auto rounded = [](double value) {
        return static_cast<std::uint8_t>(std::clamp(std::lround(value), 0L, 255L));
    };
    for (std::size_t at = 0; at < samples.size(); at += 3) {
        const double luma = samples[at];
        const double blue = samples[at + 1] - 128;
        const double red = samples[at + 2] - 128;
        samples[at] = rounded(luma + 1.402 * red);
        samples[at + 1] = rounded(luma - (0.114 * 1.772 * blue + 0.299 * 1.402 * red) / 0.587);
        samples[at + 2] = rounded(luma + 1.772 * blue);
    }
}

std::string paletteNote(bool loadsIndices) {
    return loadsIndices ? "the indices of its palette are loaded, not their colours"
                        : "its palette's colours are loaded; for the indices, such as class labels, use "
                          "--palette-indices";
}

Palette::Palette(std::array<std::vector<std::uint16_t>, 3> colors) : colors_(std::move(colors)) {
    const auto isWidenedBy = [this](int factor) {
        return std::ranges::all_of(colors_, [factor](const auto& channel) {
            return std::ranges::all_of(channel, [factor](int value) { return value % factor == 0; });
        });
    };
    // Writers widen 8-bit colours by 256 or by 257. The high byte undoes both.
    isDeep_ = !isWidenedBy(256) && !isWidenedBy(257);
}

void Palette::storeColor(std::span<std::byte> target, std::size_t at, std::uint64_t index) const {
    for (const std::vector<std::uint16_t>& channel : colors_) {
        const std::uint16_t value = channel[std::min(index, channel.size() - 1)];
        storeSample(target, at++, isDeep_ ? 2 : 1, isDeep_ ? value : value >> 8U);
    }
}

}  // namespace tl
