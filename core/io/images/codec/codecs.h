#pragma once

#include <cstring>

#include "core/io/images/codec/image_codec.h"
#include "core/tensor/errors.h"

namespace tl {

std::unique_ptr<PageReader> openWithOiio(const std::filesystem::path& path, const std::string& format);
std::vector<unsigned char> encodeWithOiio(const Tensor& image, const std::string& format,
                                          const SaveOptions& options);

// OpenImageIO 2.4 reads uncompressed doubles as zeros and Pillow's bilevel files as 8-bit ones, and takes a
// lost page for the end of the file. So libtiff does this format, and leaves it only rarer colour models.
std::unique_ptr<PageReader> openTiff(const std::filesystem::path& path);
std::vector<unsigned char> encodeTiff(const Tensor& images, const SaveOptions& options);

// OpenImageIO premultiplies WebP's alpha whatever is asked, so libwebp does this format.
std::unique_ptr<PageReader> openWebp(const std::filesystem::path& path);
std::vector<unsigned char> encodeWebp(const Tensor& image, const SaveOptions& options);

// OpenImageIO stretches gray and colour maps to their type's range, and overflows on 16-bit ones.
std::unique_ptr<PageReader> openPnm(const std::filesystem::path& path);

inline UserError damagedImage(const std::string& cause) {
    return UserError{"the image is truncated or damaged: " + (cause.empty() ? "it ends early" : cause)};
}

inline UserError volumeError() {
    return UserError{"it is a volume; save its slices as pages, or as npy"};
}

inline void dropAlpha(const std::byte* rgba, std::span<std::byte> rgb) {
    for (std::size_t pixel = 0; pixel < rgb.size() / 3; ++pixel) {
        std::memcpy(&rgb[3 * pixel], rgba + 4 * pixel, 3);
    }
}

/// Empty for a profile of other channels, such as that of a CMYK original: it would give wrong colours.
inline std::vector<std::byte> fittingProfile(std::span<const std::byte> profile, std::int64_t channels) {
    constexpr std::size_t kHeaderBytes = 128;
    constexpr std::size_t kColorSpaceOffset = 16;
    const std::string_view text(reinterpret_cast<const char*>(profile.data()), profile.size());
    if (text.size() < kHeaderBytes || channels > 4 ||
        text.substr(kColorSpaceOffset, 4) != (channels < 3 ? "GRAY" : "RGB ")) {
        return {};
    }
    return {profile.begin(), profile.end()};
}

}  // namespace tl
