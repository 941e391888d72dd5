#pragma once

#include "core/io/images/codec/support.h"

// The formats that OpenImageIO is tested to decode exactly. It is never asked for any other.
namespace tl {

/// OpenEXR's convention is premultiplied alpha. A file of ours with straight alpha says so in this attribute.
inline constexpr const char* kExrAlphaAttribute = "tensorloupe.alpha";

/// OpenImageIO's name for the format, which is also an extension of it.
std::string oiioNameOf(ImageFormat format);
std::unique_ptr<PageReader> openWithOiio(const std::filesystem::path& path, ImageFormat format,
                                         const InputOptions& options);
std::vector<unsigned char> encodeWithOiio(const Tensor& image, ImageFormat format,
                                          const SaveOptions& options);

}  // namespace tl
