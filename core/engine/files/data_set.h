// What all work on many files shares: their list, the workers, and one chain on one device.
#pragma once

#include <mutex>

#include "core/engine/engine.h"
#include "core/pipeline/asset_store.h"

namespace tl {

/// Every `count`-th input from the `index`-th, counted from 1.
struct Shard {
    int index = 1;
    int count = 1;

    /// "K/N". Throws UserError.
    static Shard parse(std::string_view text);
    std::vector<FileRef> shareOf(const std::vector<FileRef>& files) const;
};

bool isFolder(const FileRef& input);
/// With each folder's files in its place. Throws UserError for a folder that has none.
std::vector<FileRef> filesOf(const std::vector<FileRef>& inputs);
/// The files in those folders that are not named as images or tensors, and so are not among `filesOf`.
std::vector<std::filesystem::path> passedOverIn(const std::vector<FileRef>& inputs);

/// Calls `work` with each file's index, on all cores, until a stop is requested. `work` may throw only
/// Cancelled.
void forEachFile(std::span<const FileRef> files, const std::stop_token& stop,
                 const std::function<void(std::size_t)>& work);

/// Why one file failed, so that the others can go on.
struct FileFailure {
    /// It begins with the file's name.
    std::string message;
    bool isDeviceFault = false;

    /// Nothing where `work` succeeds. Cancelled passes through.
    static std::optional<FileFailure> of(const FileRef& file, const std::function<void()>& work);
};

/// Lets several workers run one pipeline on one engine in turn.
class SharedChain {
public:
    SharedChain(Engine& engine, const Pipeline& pipeline) : engine_(&engine), pipeline_(&pipeline) {}

    /// Calls `work` with the chain for that input, while no other worker has the engine.
    void use(const FileRef& input, const TensorDesc& desc,
             const std::function<void(Engine&, const Chain&)>& work);

private:
    Engine* engine_;
    const Pipeline* pipeline_;
    std::mutex mutex_;
    AssetStore assets_;
    /// The last file's, whose prepared steps the next file is likely to share.
    Chain chain_;
};

}  // namespace tl
