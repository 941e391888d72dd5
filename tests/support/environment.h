#pragma once

#include <filesystem>

namespace tl::test {

/// Public vectors and image files. The folder may be absent.
std::filesystem::path dataDir();
/// What released versions wrote.
std::filesystem::path storedFile(const char* name);
/// The built `tensorloupe`.
std::filesystem::path programPath();

/// A new empty folder, removed with its contents at the end of the scope.
class ScratchDir {
public:
    ScratchDir();
    ScratchDir(const ScratchDir&) = delete;
    ScratchDir& operator=(const ScratchDir&) = delete;
    ~ScratchDir();

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

}  // namespace tl::test
