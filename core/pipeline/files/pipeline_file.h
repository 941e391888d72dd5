#pragma once

#include <filesystem>

#include "core/pipeline/pipeline.h"

// Files that steps name are absolute in memory, and relative to `folder` in the text. All throw UserError.
namespace tl {

Pipeline parsePipeline(std::string_view json, const std::filesystem::path& folder);
std::string formatPipeline(const Pipeline& pipeline, const std::filesystem::path& folder);

struct LoadedPipeline {
    Pipeline pipeline;
    /// The file is another library's config, which saving must not replace.
    bool isImported = false;
};

LoadedPipeline loadPipeline(const std::filesystem::path& path);
void savePipeline(const Pipeline& pipeline, const std::filesystem::path& path);

}  // namespace tl
