#include "core/io/common/module.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "core/base/errors.h"

namespace tl {

std::filesystem::path libraryFile(std::string_view fileName) {
    std::error_code ignored;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
    return (program.parent_path() / TL_MODULE_FOLDER / fileName).lexically_normal();
}

void* moduleEntry(std::string_view fileName, const char* function, std::string_view need) {
    void* module = dlopen(libraryFile(fileName).c_str(), RTLD_LAZY);
    void* entry = module ? dlsym(module, function) : nullptr;
    if (entry == nullptr) {
        throw UserError(fmt::format(
            "{}, which did not load ({}); npy, npz, safetensors, raw and CSV files work without it", need,
            dlerror()));
    }
    return entry;
}

}  // namespace tl
