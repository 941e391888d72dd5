#pragma once

#include <functional>

#include "core/base/json.h"
#include "core/io/load.h"

// The npz of a record, as far as an input needs it: its manifest and its tensors. These throw UserError with
// the file's name and the cause.
namespace tl {

bool isRecord(const std::filesystem::path& path);
/// The input, or the step that `file` names, with the description that it had.
Tensor loadRecorded(const FileRef& file);

namespace record_archive {

inline constexpr int kVersion = 2;
inline constexpr const char* kManifest = "manifest";
inline constexpr const char* kFormat = "tensorloupe record";

/// "input" for 0, then "step1" and so on.
std::string entryOf(std::size_t node);
/// Calls `work` with the manifest, migrated to the newest version.
void withManifest(const std::filesystem::path& path, const std::function<void(const Json&)>& work);
Tensor tensorIn(const Json& manifest, const FileRef& file);

}  // namespace record_archive
}  // namespace tl
