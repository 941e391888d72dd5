#include "core/io/images/modules.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "core/base/errors.h"

namespace tl {
namespace {

ImageCodec loadModule(std::string_view fileName) {
    std::error_code ignored;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
    void* module =
        dlopen((program.parent_path() / TL_MODULE_FOLDER / fileName).lexically_normal().c_str(), RTLD_LAZY);
    void* entry = module ? dlsym(module, "tensorloupeImageCodec") : nullptr;
    if (entry == nullptr) {
        throw UserError(
            fmt::format("images need the image module, which did not load ({}); npy, npz, safetensors, "
                        "raw and CSV files work without it",
                        dlerror()));
    }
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
