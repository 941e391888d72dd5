#pragma once

#include <QLockFile>
#include <QThreadPool>
#include <QTimer>

#include "core/io/common/file_ref.h"
#include "core/pipeline/pipeline.h"

namespace tl::ui {

struct UnsavedChain {
    Pipeline pipeline;
    FileRef input;
};

/// What a window had not saved when it was killed.
struct LeftChain {
    /// The text of a pipeline file in the root folder.
    QString pipeline;
    FileRef input;
};

/// Keeps a window's unsaved chain in a file, which outlasts the window only if that is killed. A lock beside
/// each file tells those of living windows from the others.
class Recovery {
public:
    Recovery();
    Recovery(const Recovery&) = delete;
    Recovery& operator=(const Recovery&) = delete;
    ~Recovery();

    /// Writes it within a moment; without one, removes the file.
    void keep(std::optional<UnsavedChain> chain);
    /// Writes it now, and waits.
    void flush();
    /// The newest that no other window has claimed. It stays on disk until it is dropped.
    std::optional<LeftChain> claimLeftChain();
    void dropLeftChain();

private:
    void write();

    QString path_;
    QLockFile lock_;
    std::optional<UnsavedChain> chain_;
    QTimer delay_;
    /// One thread, so that writes land in order.
    QThreadPool writer_;
    QString claimedPath_;
    std::optional<QLockFile> claim_;
};

}  // namespace tl::ui
