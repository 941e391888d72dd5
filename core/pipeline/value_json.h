#pragma once

#include <filesystem>

#include <nlohmann/json_fwd.hpp>

#include "core/pipeline/pipeline.h"

// What pipeline files and `--step` share. These throw UserError.
namespace tl {

using Json = nlohmann::ordered_json;

/// Refuses nesting past the limit.
Json parseJson(std::string_view text);

/// A step from an object of keys, "preset" and "enabled". Relative paths start at `folder`.
Step stepFromJson(const Operation& operation, const Json& object, const std::filesystem::path& folder);
/// The same, laid over a step that has values already.
Step withSettings(Step step, const Json& object, const std::filesystem::path& folder);

/// Paths are relative to `folder` unless it is empty.
Json valueToJson(const Value& value, const std::filesystem::path& folder = {});

}  // namespace tl
