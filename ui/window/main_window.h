#pragma once

#include <QMainWindow>

#include "ui/document/document.h"
#include "ui/evaluation/comparison_runner.h"
#include "ui/evaluation/evaluation.h"
#include "ui/window/workspace.h"

class QLabel;
class QToolButton;

namespace tl {
struct DeviceList;
struct LaunchRequest;
}  // namespace tl

namespace tl::ui {

class ChainPanel;
class CompareCommands;
class FileCommands;
class KernelPanel;
class OutputCommands;
class PipelineCommands;
class Viewer;

/// Puts the panels and the commands together around one document. It shows at once; the devices and the
/// input arrive in the background.
class MainWindow : public QMainWindow {
public:
    explicit MainWindow(const LaunchRequest& request);
    ~MainWindow() override;

    Document& document() { return document_; }
    Evaluation& side() { return side_; }
    ComparisonTarget& comparisonTarget() { return target_; }
    const ComparisonRunner& comparisons() const { return comparisons_; }
    /// Nothing is left to compute on either side.
    bool isSettled() const;
    /// Writes the file from which the next window offers it, before the program is ended from outside.
    void keepUnsavedChain();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void addPanels();
    /// For a panel that is there only while it is relevant, and then comes before the timings with that share
    /// of the height. It returns what shows or hides it.
    std::function<void(bool)> addPassingPanel(const QString& name, QWidget* panel, QWidget* aside,
                                              QDockWidget& timings, double share);
    QDockWidget* addPanel(Qt::DockWidgetArea area, const QString& name, const QString& heading,
                          QWidget* panel, QWidget* aside);
    void addMenusAndToolBar();
    QList<QAction*> fillEditMenu(QMenu& menu, const OutputCommands& output);
    void fillViewMenu(QMenu& menu);
    void fillHelpMenu(QMenu& menu);
    void useDevices(DeviceList devices, const LaunchRequest& request);
    void refreshStatus();

    Document document_;
    Evaluation side_{document_};
    ComparisonTarget target_{document_, side_};
    ComparisonRunner comparisons_{document_, side_, target_};
    Workspace workspace_;

    Viewer* viewer_;
    ChainPanel* chain_;
    KernelPanel* kernels_;
    QToolButton* addStep_;
    QLabel* status_;
    PipelineCommands* pipelines_;
    FileCommands* files_;
    CompareCommands* compare_;
    QMenu* deviceMenu_ = nullptr;
    QList<QAction*> panelToggles_;
    QByteArray firstArrangement_;
};

}  // namespace tl::ui
