#pragma once

#include "core/io/common/file_ref.h"
#include "core/pipeline/pipeline.h"

namespace tl {

/// The expression that makes the pipeline with the Python package, which it calls `tl`.
std::string pythonExpressionFor(const Pipeline& pipeline);
/// A script that runs it on that file.
std::string pythonScriptFor(const FileRef& input, const Pipeline& pipeline, std::string_view device);

}  // namespace tl
