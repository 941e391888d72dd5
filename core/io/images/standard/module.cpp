#include "core/io/images/standard/codecs.h"
#include "core/io/images/tiff/tiff.h"

namespace tl {
namespace {

std::unique_ptr<PageReader> open(const std::filesystem::path& path, ImageFormat format,
                                 const InputOptions& options) {
    switch (format) {
    case ImageFormat::Png: return openPng(path, options.paletteIndices);
    case ImageFormat::Jpeg: return openJpeg(path);
    case ImageFormat::Tiff: return openTiff(path, options.paletteIndices);
    case ImageFormat::Webp: return openWebp(path);
    case ImageFormat::Gif: return openGif(path, options.paletteIndices);
    case ImageFormat::Netpbm: return openNetpbm(path);
    case ImageFormat::Pfm: return openPfm(path);
    default: throw std::logic_error("the format belongs to another module");
    }
}

std::vector<unsigned char> encode(const Tensor& images, ImageFormat format, const SaveOptions& options) {
    switch (format) {
    case ImageFormat::Png: return encodePng(images);
    case ImageFormat::Jpeg: return encodeJpeg(images, options);
    case ImageFormat::Tiff: return encodeTiff(images);
    case ImageFormat::Webp: return encodeWebp(images, options);
    default: throw std::logic_error("the format cannot be written by this module");
    }
}

}  // namespace

ImageCodec tensorloupeImageCodec() {
    return {open, encode};
}

}  // namespace tl
