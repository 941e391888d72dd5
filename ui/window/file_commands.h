#pragma once

#include <QObject>
#include <memory>

#include "core/base/errors.h"
#include "core/io/common/file_ref.h"
#include "ui/window/workspace.h"

class QAction;
class QMenu;
class QMimeData;
class QTemporaryDir;

namespace tl {
struct LaunchRequest;
}

namespace tl::ui {

class PipelineCommands;

/// Everything that brings files in.
class FileCommands : public QObject {
public:
    FileCommands(const Workspace& workspace, PipelineCommands& pipelines);
    ~FileCommands() override;

    /// Returns the Open action.
    QAction* fillFileMenu(QMenu& menu);
    void fillExamplesMenu(QMenu& menu);

    void start(const LaunchRequest& request);
    /// Images, tensors, folders and pipelines, in any mix.
    void open(const std::vector<FileRef>& files);
    static bool canTake(const QMimeData& data);
    /// From a drop or a paste.
    void take(const QMimeData& data);

private:
    void openPicture(const QMimeData& data);
    void openRaw(const std::filesystem::path& path) const;
    void onLoaded();
    void onFailed(const QString& message, const FileRef& file, ErrorKind kind);

    Workspace at_;
    PipelineCommands* pipelines_;
    /// What was last opened on purpose; it joins the recent files once it has loaded.
    std::filesystem::path asked_;
    /// The input, where the user has been asked for its layout.
    FileRef questioned_;
    /// Pasted pictures become files, so that they reload and export as any other.
    std::shared_ptr<QTemporaryDir> pasted_;
    int pasteCount_ = 0;
};

}  // namespace tl::ui
