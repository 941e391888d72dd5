#pragma once

#include "core/compare/layer_source.h"
#include "core/io/input/record_archive.h"

namespace tl {

// A record is an npz of `input`, `step1`, `step2`..., the files that its steps name, colour profiles,
// and a JSON `manifest`. It names files without their folders.
// These throw UserError with the file's name and the cause.

/// Replaces an existing file.
void saveRecord(const Record& record, const std::filesystem::path& path, const LayerSources& layers = {});
/// The layers of the models of a record that was loaded from that file.
LayerSources layersIn(const std::filesystem::path& path, const Record& record);
Record loadRecord(const std::filesystem::path& path);

}  // namespace tl
