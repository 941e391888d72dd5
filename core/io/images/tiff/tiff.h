#pragma once

#include <functional>

#include "core/io/images/codec/support.h"

// TIFF and its dialects, through libtiff. DNG is in another module than the rest, as it needs a further
// library.
namespace tl {

/// Gives the samples of one strip or tile of lossless JPEG, which libtiff cannot decode.
using LosslessJpegDecoder = std::function<std::vector<std::uint16_t>(std::span<std::uint8_t> stream)>;

std::unique_ptr<PageReader> openTiff(const std::filesystem::path& path, bool loadsIndices,
                                     LosslessJpegDecoder decodeLosslessJpeg = {});
std::vector<unsigned char> encodeTiff(const Tensor& images);

}  // namespace tl
