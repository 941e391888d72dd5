#include "tests/support/environment.h"

#include <cstdlib>
#include <system_error>

namespace tl::test {

std::filesystem::path dataDir() {
    return TL_DATA_DIR;
}

std::filesystem::path storedFile(const char* name) {
    return std::filesystem::path(TL_STORED_FILES) / name;
}

std::filesystem::path programPath() {
    return TL_PROGRAM;
}

ScratchDir::ScratchDir() {
    std::string name = std::filesystem::temp_directory_path() / "tensorloupe-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw std::system_error(errno, std::generic_category(), name);
    }
    path_ = name;
}

ScratchDir::~ScratchDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace tl::test
