#pragma once

#include "core/io/common/file_ref.h"
#include "core/io/file_stamp.h"
#include "core/pipeline/pipeline.h"

namespace tl {

/// Loads the arrays that steps name, again only when a file has changed. For one thread at a time.
class ArrayStore {
public:
    /// `values` with every file loaded. Throws UserError.
    Values bind(Values values);
    /// Frees the arrays that the pipeline no longer names.
    void keepOnly(const Pipeline& pipeline);

private:
    struct Loaded {
        FileStamp stamp;
        ArrayValue value;
    };

    const ArrayValue& load(const FileRef& file);

    std::map<std::string, Loaded> loaded_;
};

/// The files that the pipeline's steps name.
std::vector<FileRef> filesNamedBy(const Pipeline& pipeline);

}  // namespace tl
