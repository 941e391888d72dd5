#pragma once

#include "core/io/image_codec.h"
#include "core/tensor/errors.h"

namespace tl {

std::unique_ptr<PageReader> openWithOiio(const std::filesystem::path& path, const std::string& format);
std::vector<unsigned char> encodeWithOiio(const Tensor& images, const std::string& format,
                                          const SaveOptions& options);

// OpenImageIO premultiplies WebP's alpha whatever is asked, so libwebp does this format.
std::unique_ptr<PageReader> openWebp(const std::filesystem::path& path);
std::vector<unsigned char> encodeWebp(const Tensor& image, const SaveOptions& options);

inline UserError damagedImage(const std::string& cause) {
    return UserError{"the image is truncated or damaged: " + cause};
}

/// A profile for other channels, such as that of a CMYK original, would give wrong colours.
inline bool profileFits(std::span<const std::byte> profile, std::int64_t channels) {
    constexpr std::size_t kHeaderBytes = 128;
    constexpr std::size_t kColorSpaceOffset = 16;
    const std::string_view text(reinterpret_cast<const char*>(profile.data()), profile.size());
    return text.size() >= kHeaderBytes &&
           text.substr(kColorSpaceOffset, 4) == (channels < 3 ? "GRAY" : "RGB ");
}

}  // namespace tl
