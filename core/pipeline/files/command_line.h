#pragma once

#include "core/io/common/file_ref.h"
#include "core/pipeline/pipeline.h"

namespace tl {

/// The `tensorloupe run` line, quoted for a POSIX shell, that exports the pipeline's result.
std::string commandLineFor(const FileRef& input, const Pipeline& pipeline, std::string_view device,
                           const std::filesystem::path& output, bool asShown);

}  // namespace tl
