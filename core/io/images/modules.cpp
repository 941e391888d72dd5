#include "core/io/images/modules.h"

#include "core/io/common/module.h"

namespace tl {
namespace {

ImageCodec loadModule(std::string_view fileName) {
    void* entry = moduleEntry(fileName, "tensorloupeImageCodec", "images need the image module");
    return reinterpret_cast<decltype(&tensorloupeImageCodec)>(entry)();
}

}  // namespace

const ImageCodec& codecFor(ImageFormat format) {
    if (format >= ImageFormat::Fits) {
        static const ImageCodec extra = loadModule("libtensorloupe_images_extra.so");
        return extra;
    }
    if (format >= ImageFormat::OpenExr) {
        static const ImageCodec oiio = loadModule("libtensorloupe_images_oiio.so");
        return oiio;
    }
    static const ImageCodec standard = loadModule("libtensorloupe_images.so");
    return standard;
}

}  // namespace tl
