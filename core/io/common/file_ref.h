#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tl {

/// A file, and optionally one array or page inside it.
struct FileRef {
    std::filesystem::path path;
    std::string entry;

    /// Splits "FILE#name", unless a file has that whole name. A relative path is joined to `base`.
    static FileRef parse(std::string_view text, const std::filesystem::path& base = {});
    /// "FILE" or "FILE#name".
    std::string text() const;

    bool operator==(const FileRef&) const = default;
};

}  // namespace tl
