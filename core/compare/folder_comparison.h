#pragma once

#include "core/compare/comparison.h"
#include "core/engine/files/data_set.h"

namespace tl {

struct FolderComparisonRequest {
    /// Files and folders.
    std::vector<FileRef> inputs;
    Pipeline pipeline;
    /// "{name}" stands for each input's stem.
    std::string against;
    InputOptions againstOptions;
    ToleranceOverride tolerance;
    Shard shard;

    /// This shard's inputs. Throws UserError, also where two inputs would share one dump.
    std::vector<FileRef> files() const;
    FileRef dumpOf(const FileRef& input) const;
};

/// One input's result against its dump.
struct FileVerdict {
    FileRef input;
    FileRef dump;
    /// One of these two is set.
    std::optional<Difference> difference;
    std::optional<FileFailure> failure;
    bool isMissing = false;
    FormDifference form;
    std::vector<Note> notes;

    bool matches() const { return difference && form.verdictOn(*difference) != Verdict::Different; }
    /// Such as "identical" or "missing dump".
    std::string_view words() const;
    /// Those that differ come first, by their largest error. Those that failed follow, and then the rest.
    bool isWorseThan(const FileVerdict& other) const;
};

/// The worst first. A bad or missing file fails alone. After a requested stop it returns what was finished.
/// `onVerdict` is called from any thread, one call at a time.
std::vector<FileVerdict> compareFolder(Engine& engine, const FolderComparisonRequest& request,
                                       const std::vector<FileRef>& files, const std::stop_token& stop,
                                       const std::function<void(const FileVerdict&)>& onVerdict);

/// "5 matching, 2 different, 1 without a dump, 0 failed".
std::string tallyOf(std::span<const FileVerdict> verdicts);

}  // namespace tl
