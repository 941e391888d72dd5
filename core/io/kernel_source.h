#pragma once

#include <string>
#include <vector>

#include "core/io/common/file_stamp.h"

namespace tl {

/// A user's kernel as one text, so that a cache's key and a record cover all of it.
struct KernelSource {
    /// Each included file stands in the place of its #include. #line directives name the files by their paths
    /// from the kernel's folder.
    std::string text;
    /// Of every place where an included file was looked for.
    std::vector<FileStamp> stamps;
};

/// An #include that names no file stays, since it may be in a branch that is not compiled. Throws UserError.
KernelSource readKernelSource(const std::filesystem::path& file,
                              const std::vector<std::string>& includeFolders);

/// The files that such a text was made from, as it names them, the kernel's own first.
std::vector<std::string> filesInKernelSource(std::string_view text);

}  // namespace tl
