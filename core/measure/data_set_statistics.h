#pragma once

#include "core/engine/files/data_set.h"
#include "core/tensor/summary.h"

namespace tl {

/// Over all pixels of many results.
struct DataSetStatistics {
    Summary summary;
    std::int64_t pixels = 0;
    std::int64_t files = 0;
    /// Of the first result. The others have its type and channels.
    std::optional<TensorDesc> desc;
    std::vector<FileFailure> failures;

    /// The step that takes the data set to a mean of 0 and a deviation of 1. Alpha is only scaled.
    Step normalization() const;
};

struct FileProgress {
    FileRef file;
    std::vector<Note> notes;
    std::optional<FileFailure> failure;
};

/// It holds only a few files at a time, and a bad one fails alone. After a requested stop it returns what was
/// finished. `onFile` is called from any thread, one call at a time.
DataSetStatistics measureDataSet(Engine& engine, const Pipeline& pipeline, const std::vector<FileRef>& files,
                                 const std::stop_token& stop,
                                 const std::function<void(const FileProgress&)>& onFile);

}  // namespace tl
