#include "core/io/common/file_stamp.h"

#include <sys/stat.h>

namespace tl {

FileStamp FileStamp::of(const std::filesystem::path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
        return {path};
    }
    const auto timeOf = [](const timespec& time) {
        return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    };
    return {path, status.st_size, status.st_ino, timeOf(status.st_mtim), timeOf(status.st_ctim)};
}

}  // namespace tl
