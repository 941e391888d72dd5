#include "core/io/images/oiio/codecs.h"

namespace tl {

std::string oiioNameOf(ImageFormat format) {
    switch (format) {
    case ImageFormat::OpenExr: return "exr";
    case ImageFormat::Bmp: return "bmp";
    case ImageFormat::Radiance: return "hdr";
    case ImageFormat::Targa: return "tga";
    case ImageFormat::Dpx: return "dpx";
    case ImageFormat::Sgi: return "sgi";
    case ImageFormat::Photoshop: return "psd";
    default: throw std::logic_error("the format belongs to another module");
    }
}

ImageCodec tensorloupeImageCodec() {
    return {openWithOiio, encodeWithOiio};
}

}  // namespace tl
