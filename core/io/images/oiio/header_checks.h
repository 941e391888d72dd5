#pragma once

#include "core/io/images/codec/support.h"

namespace tl {

/// What a file's header says that OpenImageIO neither reports nor checks.
struct CheckedFile {
    /// Where it is not empty, OpenImageIO reads this amended copy in place of the file.
    std::vector<std::uint8_t> contents;
    /// Where it is set, only this many of the channels that OpenImageIO gives are the picture's.
    std::optional<int> channels;
    /// The channels that a Photoshop file stores, which may be more than OpenImageIO gives.
    int storedChannels = 0;
    bool isCmyk = false;
    std::vector<std::string> notes;
};

/// Throws UserError for the variants that OpenImageIO would misread.
CheckedFile checkHeader(const std::filesystem::path& path, ImageFormat format, bool loadsIndices);

}  // namespace tl
