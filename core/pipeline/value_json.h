#pragma once

#include <filesystem>

#include "core/base/json.h"
#include "core/pipeline/pipeline.h"

// What pipeline files and `--step` share. These throw UserError.
namespace tl {

/// A step from an object of keys, "preset", "enabled", "name" and "from". Relative paths start at `folder`.
Step stepFromJson(const Operation& operation, const Json& object, const std::filesystem::path& folder);
/// The same, laid over a step that has values already.
Step withSettings(Step step, const Json& object, const std::filesystem::path& folder);

/// Paths are relative to `folder` unless it is empty.
Json valueToJson(const Value& value, const std::filesystem::path& folder = {});

}  // namespace tl
