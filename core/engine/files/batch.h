#pragma once

#include "core/engine/files/data_set.h"
#include "core/engine/files/export.h"

namespace tl {

struct BatchRequest {
    /// Files and folders.
    std::vector<FileRef> inputs;
    /// With several inputs or a folder it holds "{name}", the input's stem.
    std::filesystem::path output;
    Pipeline pipeline;
    ExportOptions options;
    bool skipExisting = false;
    Shard shard;
    /// Where the caller writes a record, which no output may replace.
    std::filesystem::path record;
};

struct BatchItem {
    FileRef input;
    std::filesystem::path output;
};

enum class BatchStatus { Written, Skipped, Failed, DeviceFailed };

struct BatchOutcome {
    BatchItem item;
    BatchStatus status = BatchStatus::Written;
    std::string error;
    std::vector<std::filesystem::path> files;
    /// From loading, the steps and saving.
    std::vector<Note> notes;
    std::optional<TensorDesc> result;
    /// What was written under names, where results were taken.
    std::vector<std::pair<std::string, TensorDesc>> taken;
    RunTimes times;
};

/// Lists this shard's work. Throws UserError, with nothing written, where two inputs would get one output or
/// an output is also an input.
std::vector<BatchItem> planBatch(const BatchRequest& request);

/// Decodes and encodes on all cores while the device computes. A bad file fails alone. After a requested
/// stop it returns what was finished. `onOutcome` is called from any thread, one call at a time.
std::vector<BatchOutcome> runBatch(Engine& engine, const BatchRequest& request,
                                   const std::vector<BatchItem>& items, const std::stop_token& stop,
                                   const std::function<void(const BatchOutcome&)>& onOutcome);

}  // namespace tl
