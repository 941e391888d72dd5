#pragma once

#include "core/compare/record.h"
#include "core/engine/record_archive.h"

namespace tl {

// A record is an npz of `input`, `step1`, `step2`..., the arrays that its steps name, the input's colour
// `profile`, and a JSON `manifest`. It names files without their folders.
// These throw UserError with the file's name and the cause.

/// Replaces an existing file.
void saveRecord(const Record& record, const std::filesystem::path& path);
Record loadRecord(const std::filesystem::path& path);

}  // namespace tl
