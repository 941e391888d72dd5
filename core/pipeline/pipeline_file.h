#pragma once

#include <filesystem>

#include "core/pipeline/pipeline.h"

// Files that steps name are absolute in memory, and relative to `folder` in the text. All throw UserError.
namespace tl {

Pipeline parsePipeline(std::string_view json, const std::filesystem::path& folder);
std::string formatPipeline(const Pipeline& pipeline, const std::filesystem::path& folder);

Pipeline loadPipeline(const std::filesystem::path& path);
void savePipeline(const Pipeline& pipeline, const std::filesystem::path& path);

}  // namespace tl
