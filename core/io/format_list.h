#pragma once

#include "core/io/common/format.h"

namespace tl {

const std::vector<Format>& allFormats();
/// Null for an unknown extension.
const Format* formatNamedBy(const std::filesystem::path& path);
/// Throws where the file's first bytes contradict its extension.
const Format& formatOfFile(const std::filesystem::path& path);

}  // namespace tl
