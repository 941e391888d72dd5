#include "core/io/common/module.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "core/base/errors.h"

namespace tl {
namespace {

std::filesystem::path& libraryFolder() {
    std::error_code ignored;
    static std::filesystem::path folder =
        std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / TL_MODULE_FOLDER;
    return folder;
}

}  // namespace

std::filesystem::path libraryFile(std::string_view fileName) {
    return (libraryFolder() / fileName).lexically_normal();
}

void setLibraryFolder(const std::filesystem::path& folder) {
    libraryFolder() = folder;
}

void* moduleEntry(std::string_view fileName, const char* function, std::string_view need) {
    void* module = dlopen(libraryFile(fileName).c_str(), RTLD_LAZY);
    void* entry = module ? dlsym(module, function) : nullptr;
    if (entry == nullptr) {
        throw UserError(
            fmt::format(
                "{}, which did not load ({}); npy, npz, safetensors, raw and CSV files work without it", need,
                dlerror()),
            ErrorKind::NeedsLibrary);
    }
    return entry;
}

}  // namespace tl
