#pragma once

#include <chrono>
#include <filesystem>

namespace tl {

/// Tells one version of a file from the next, even where a copy keeps the size and the modification time.
struct FileStamp {
    std::filesystem::path path;
    std::int64_t size = 0;
    std::uint64_t inode = 0;
    std::chrono::nanoseconds modified{};
    /// The system moves this time with every write or rename, and no program can set it back.
    std::chrono::nanoseconds statusChanged{};

    /// Touches the disk. A missing file has a stamp too.
    static FileStamp of(const std::filesystem::path& path);
    bool operator==(const FileStamp&) const = default;
};

}  // namespace tl
