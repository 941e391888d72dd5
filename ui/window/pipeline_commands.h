#pragma once

#include <QObject>

#include "ui/document/background.h"
#include "ui/window/recovery.h"
#include "ui/window/workspace.h"

class QMenu;

namespace tl {
struct LaunchRequest;
}

namespace tl::ui {

/// Opens and saves the chain, and sees to it that one with unsaved changes is not lost.
class PipelineCommands : public QObject {
public:
    /// `offer` tells of a chain that an earlier run left behind.
    PipelineCommands(const Workspace& workspace, Notice& offer);

    void fillFileMenu(QMenu& menu);
    void fillExamplesMenu(QMenu& menu);

    void start(const LaunchRequest& request);
    /// Calls `then` whether the pipeline opens or not, unless the user cancels.
    void open(const std::filesystem::path& path, const Task& then);
    /// Where there are unsaved changes, the answer is no, and the user is asked what to do with them.
    bool mayClose();
    void keepUnsavedChain() { recovery_.flush(); }

private:
    /// These call `onSaved` only if the file was written.
    void save(const Task& onSaved);
    void saveAs(const Task& onSaved);
    void saveTo(const std::filesystem::path& path, const Task& onSaved);
    void markSaved(std::vector<Step> steps);
    void refreshUnsaved();
    /// Proceeds when there are no unsaved changes, or the user has saved or discarded them.
    void onceSafe(const QString& deed, const Task& proceed);
    void askToRunKernels(const std::vector<int>& nodes);
    void offer(const LeftChain& left);
    void restore(const QString& pipeline, const QString& action, const FileRef& input = {}) const;

    Workspace at_;
    Notice* offer_;
    std::filesystem::path path_;
    /// The place in the undo history at which the chain of that file came in.
    int chainsFirstEdit_ = 0;
    /// The steps that a file, an example or the command line holds too.
    std::vector<Step> saved_;
    bool discardsChanges_ = false;
    Recovery recovery_;
};

}  // namespace tl::ui
