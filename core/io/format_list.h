#pragma once

#include "core/io/common/format.h"

namespace tl {

const std::vector<Format>& allFormats();
/// Null for an unknown extension.
const Format* formatNamedBy(const std::filesystem::path& path);
/// The file's first bytes decide. Its extension counts where they fit several formats, or a format has no
/// signature.
const Format& formatOfFile(const std::filesystem::path& path);

}  // namespace tl
