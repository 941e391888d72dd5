#pragma once

#include "core/engine/engine.h"
#include "core/io/load.h"
#include "core/io/save.h"
#include "core/pipeline/taken_results.h"

namespace tl {

struct ExportOptions {
    /// The viewer's 8-bit rendering under the pipeline's `view`, not the values.
    bool asShown = false;
    std::optional<int> quality;
    bool replaceExisting = false;
    /// Where there are any, these are written in place of the last result.
    std::vector<TakeRequest> take;
};

/// A pipeline's result, ready to be encoded on any thread.
struct ExportData {
    RunResult result;
    SaveOptions options;
    /// From loading and from the steps.
    std::vector<Note> notes;
    std::vector<NamedTensor> taken;
};

/// The device's half of an export; `saveExport` is the other. The window and `run` both use it, so they give
/// the same bytes. Throws UserError, DeviceError and Cancelled.
ExportData prepareExport(Engine& engine, const LoadedTensor& input, const Chain& chain,
                         const ViewSettings& view, const ExportOptions& options,
                         const std::stop_token& stop = {});

/// Any thread may call it. Throws UserError.
SavedFiles saveExport(const ExportData& data, const std::filesystem::path& path);

/// Throws UserError where writing `output` would replace `input` or a file that the pipeline names.
void refuseToReplaceInputs(const std::filesystem::path& output, const FileRef& input,
                           const Pipeline& pipeline);

}  // namespace tl
