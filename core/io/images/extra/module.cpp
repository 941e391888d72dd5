#include "core/io/images/extra/codecs.h"

namespace tl {
namespace {

std::unique_ptr<PageReader> open(const std::filesystem::path& path, ImageFormat format,
                                 const InputOptions& options) {
    switch (format) {
    case ImageFormat::Fits: return openFits(path);
    case ImageFormat::Dicom: return openDicom(path, options.paletteIndices);
    case ImageFormat::Dng: return openDng(path);
    case ImageFormat::Jpeg2000: return openJpeg2000(readWholeFile(path), options.paletteIndices);
    case ImageFormat::Heif: return openHeif(path, options.storedOrientation);
    case ImageFormat::Avif: return openAvif(path);
    case ImageFormat::JpegXl: return openJpegXl(path);
    default: throw std::logic_error("the format belongs to another module");
    }
}

}  // namespace

ImageCodec tensorloupeImageCodec() {
    return {open, nullptr};
}

}  // namespace tl
