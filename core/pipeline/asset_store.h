#pragma once

#include <map>

#include "core/io/common/file_ref.h"
#include "core/io/common/file_stamp.h"
#include "core/pipeline/pipeline.h"

namespace tl {

/// The chain's input and how it was read. A further tensor is read likewise, where its step does not say.
struct InputReading {
    InputOptions options;
    TensorDesc desc;
};

/// Loads the files that steps name, again only when one has changed. For one thread at a time.
class AssetStore {
public:
    /// The step's values with every file loaded. Throws UserError.
    Values bind(const Step& step, const InputReading& input);
    /// Frees the files that the pipeline no longer names.
    void keepOnly(const Pipeline& pipeline);
    /// Of the files that the loaded ones name in turn, as they were read.
    std::vector<FileStamp> furtherStamps() const;

private:
    /// One way of reading one file.
    struct Request {
        FileRef file;
        ParameterKind kind = ParameterKind::ArrayFile;
        InputOptions options;
        std::vector<std::string> includeFolders;

        bool operator==(const Request&) const = default;
    };
    struct Loaded {
        Request request;
        FileStamp stamp;
        Asset asset;
        bool layoutIsGuessed = false;
        /// Of the files that it names in turn.
        std::vector<FileStamp> furtherStamps;
    };

    static Loaded read(const Request& request);
    const Loaded& load(const Request& request);
    Asset loadTensorOf(const Step& step, const FileRef& file, const InputReading& input);

    std::vector<Loaded> loaded_;
};

/// The files that the pipeline's steps name.
std::vector<FileRef> filesNamedBy(const Pipeline& pipeline);

}  // namespace tl
