#pragma once

#include "core/io/common/format.h"
#include "core/io/images/codec/image_codec.h"

namespace tl {

/// The picked pages, or else all but the auxiliary ones, upright and stacked.
StoredArray readImage(const FileRef& file, ImageFormat format, const InputOptions& options);
/// Empty for a file in which there is nothing to pick.
std::vector<FileEntry> listPages(const std::filesystem::path& path, ImageFormat format);

}  // namespace tl
