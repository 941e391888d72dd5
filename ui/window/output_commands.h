#pragma once

#include <QObject>
#include <functional>

#include "ui/window/workspace.h"

class QAction;

namespace tl {
enum class ExportKind;
}

namespace tl::ui {

/// Everything that sends a result out of the window. The actions wait for an input and a device.
class OutputCommands : public QObject {
public:
    explicit OutputCommands(const Workspace& workspace);

    QAction* exportFile;
    QAction* exportFolder;
    QAction* exportOnnx;
    QAction* exportOpenCl;
    QAction* measureFolder;
    QAction* copyPicture;
    QAction* copyValues;
    QAction* copyCommand;
    QAction* copyPython;
    QAction* benchmark;
    QAction* tune;

private:
    QAction* makeAction(const QString& title, const char* keys,
                        const std::function<void(OutputCommands*)>& run);
    void refresh();
    void showExport();
    void showBatch() const;
    void showChainExport(ExportKind kind) const;
    void showStatistics() const;
    void showBenchmark() const;
    void showTuning() const;
    void putPicture();
    void putValues();
    void putCommand();
    void putPython();

    Workspace at_;
};

}  // namespace tl::ui
