#include "ui/window/main_window.h"

#include <QApplication>
#include <QClipboard>
#include <QDockWidget>
#include <QDropEvent>
#include <QHBoxLayout>
#include <QMenuBar>
#include <QMessageBox>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>
#include <QToolBar>
#include <QToolButton>
#include <QUndoStack>

#include "core/base/errors.h"
#include "ui/chain/chain_panel.h"
#include "ui/inspector/inspector_panel.h"
#include "ui/kernels/kernel_panel.h"
#include "ui/layers/layers_panel.h"
#include "ui/timings/self_test_dialog.h"
#include "ui/timings/timings_panel.h"
#include "ui/viewer/viewer.h"
#include "ui/widgets/notice.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/window/compare_commands.h"
#include "ui/window/device_chooser.h"
#include "ui/window/file_commands.h"
#include "ui/window/launch.h"
#include "ui/window/output_commands.h"
#include "ui/window/pipeline_commands.h"
#include "ui/window/relinker.h"
#include "ui/window/step_commands.h"

namespace tl::ui {
namespace {

constexpr const char* kMouseHelp = R"(<table cellspacing="6">
<tr><td><b>Wheel</b></td><td>Zoom about the cursor; close up, each pixel shows its values</td></tr>
<tr><td><b>Drag, or arrow keys</b></td><td>Pan</td></tr>
<tr><td><b>Double-click</b></td><td>Switch between fit and 1:1</td></tr>
<tr><td><b>Shift-drag, or right-drag</b></td><td>Mark a region for the histogram and statistics</td></tr>
<tr><td><b>Ctrl-drag</b></td><td>Draw a line, and see the values along it</td></tr>
<tr><td><b>Right-click</b></td><td>The menu of the picture or of a card</td></tr>
<tr><td><b>Drag a card</b></td><td>Move its step</td></tr>
<tr><td><b>Up and Down in a number</b></td><td>Step it; empty it for the default; type arithmetic such as 1/255</td></tr>
</table><p>The menus list every other key.</p>)";

bool prefersLight() {
    return QSettings().value("light").toBool();
}

}  // namespace

MainWindow::MainWindow(const LaunchRequest& request) {
    applyTheme(prefersLight() ? Theme::Light : Theme::Dark);
    setWindowTitle("Tensorloupe[*]");
    setWindowIcon(iconNamed("app"));
    setAcceptDrops(true);
    workspace_ = {this,
                  &document_,
                  &side_,
                  new DeviceChooser(side_),
                  new Notice("error notice", Tone::Error),
                  new Notice("warning notice", Tone::Warning)};
    auto* recovery = new Notice("recovery notice", Tone::Warning);
    auto* relinking = new Notice("relink notice", Tone::Warning);
    pipelines_ = new PipelineCommands(workspace_, *recovery);
    files_ = new FileCommands(workspace_, *pipelines_);
    new Relinker(document_, *relinking);
    compare_ = new CompareCommands(workspace_, target_);
    addPanels();
    viewer_->addNotice(recovery);
    viewer_->addNotice(relinking);
    addMenusAndToolBar();

    status_ = makeLabel({}, Tone::Muted);
    status_->setObjectName("status");
    status_->setContentsMargins(8, 2, 8, 2);
    statusBar()->addWidget(status_, 1);
    statusBar()->setSizeGripEnabled(false);
    connect(&side_, &Evaluation::activityChanged, this, &MainWindow::refreshStatus);
    connect(&target_.side(), &Evaluation::activityChanged, this, &MainWindow::refreshStatus);
    connect(&comparisons_, &ComparisonRunner::changed, this, &MainWindow::refreshStatus);
    connect(&document_.input(), &InputFile::loadingChanged, this, &MainWindow::refreshStatus);
    connect(&document_, &Document::refused, this,
            [this](const QString& message) { workspace_.errors->say(message); });

    resize(QSize(1600, 960).boundedTo(screen()->availableSize()));
    firstArrangement_ = saveState();
    restoreGeometry(QSettings().value("geometry").toByteArray());
    restoreState(QSettings().value("arrangement").toByteArray());
    findChild<QDockWidget*>("Layers")->hide();
    findChild<QDockWidget*>("Kernel")->hide();
    viewer_->setFocus();

    files_->start(request);
    inBackground(
        Mailbox(this), DeviceList::discover,
        [this, request](const DeviceList& devices) { useDevices(devices, request); },
        [this](const QString& message) { workspace_.warnings->say(message); });
}

MainWindow::~MainWindow() {
    // The widgets point into the document, which as a member would go before them.
    for (QObject* sender : std::initializer_list<QObject*>{&document_, &document_.history(), &side_, &target_,
                                                           &target_.side(), &comparisons_}) {
        sender->blockSignals(true);
    }
    while (auto* child = findChild<QWidget*>(QString(), Qt::FindDirectChildrenOnly)) {
        delete child;
    }
}

void MainWindow::addPanels() {
    viewer_ = new Viewer(document_, side_, comparisons_);
    viewer_->addNotice(workspace_.warnings);
    viewer_->addNotice(workspace_.errors);
    setCentralWidget(viewer_);
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);

    chain_ = new ChainPanel(document_, side_, comparisons_);
    addStep_ = new QToolButton;
    addStep_->setObjectName("add step");
    addStep_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    addPanel(Qt::LeftDockWidgetArea, "Chain", "Chain", chain_, addStep_);
    auto* inspector = new InspectorPanel(document_, side_, comparisons_);
    addPanel(Qt::RightDockWidgetArea, "Inspector", "Pixel", inspector, inspector->position());
    auto* timings = new TimingsPanel(document_, side_, target_);
    QDockWidget* timingsDock =
        addPanel(Qt::BottomDockWidgetArea, "Timings", "Timings", timings, timings->aside());
    for (QDockWidget* dock : findChildren<QDockWidget*>()) {
        panelToggles_.append(dock->toggleViewAction());
        panelToggles_.last()->setShortcut(QString("F%1").arg(5 + panelToggles_.size()));
    }
    auto* layers = new LayersPanel(document_, side_, comparisons_);
    connect(layers, &LayersPanel::relevanceChanged, layers,
            addPassingPanel("Layers", layers, layers->aside(), *timingsDock, 1.0 / 3));
    kernels_ = new KernelPanel(document_, side_);
    connect(kernels_, &KernelPanel::relevanceChanged, kernels_,
            addPassingPanel("Kernel", kernels_, kernels_->aside(), *timingsDock, 0.42));
}

std::function<void(bool)> MainWindow::addPassingPanel(const QString& name, QWidget* panel, QWidget* aside,
                                                      QDockWidget& timings, double share) {
    QDockWidget* dock = addPanel(Qt::BottomDockWidgetArea, name, name, panel, aside);
    dock->toggleViewAction()->setVisible(false);
    tabifyDockWidget(&timings, dock);
    dock->hide();
    return [this, dock, &timings, share](bool isRelevant) {
        if (isRelevant && tabifiedDockWidgets(dock).isEmpty() && !dock->isFloating() && timings.isVisible()) {
            tabifyDockWidget(&timings, dock);
        }
        dock->setVisible(isRelevant);
        if (isRelevant) {
            dock->raise();
            resizeDocks({dock}, {static_cast<int>(share * height())}, Qt::Vertical);
        }
    };
}

QDockWidget* MainWindow::addPanel(Qt::DockWidgetArea area, const QString& name, const QString& heading,
                                  QWidget* panel, QWidget* aside) {
    auto* title = new QWidget;
    title->setLayout(makeRow({makeLabel(heading, Tone::Heading), nullptr, aside}));
    const int padding = area == Qt::BottomDockWidgetArea ? 6 : 8;
    title->layout()->setContentsMargins(12, padding, 10, padding - 2);
    if (area != Qt::BottomDockWidgetArea) {
        aside->setFixedHeight(28);
    }
    auto* dock = new QDockWidget(name);
    dock->setObjectName(name);
    dock->setTitleBarWidget(title);
    dock->setWidget(panel);
    addDockWidget(area, dock);
    return dock;
}

void MainWindow::addMenusAndToolBar() {
    auto* output = new OutputCommands(workspace_);
    QMenu* file = menuBar()->addMenu("&File");
    QAction* open = files_->fillFileMenu(*file);
    file->addSeparator();
    file->addActions({output->exportFile, output->exportFolder, output->exportOnnx, output->exportOpenCl,
                      output->measureFolder});
    file->addSeparator();
    file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);
    const QList<QAction*> history = fillEditMenu(*menuBar()->addMenu("&Edit"), *output);
    auto* steps = new StepCommands(workspace_, target_);
    chain_->setStepActions(steps->fillMenu(*menuBar()->addMenu("&Step"), *addStep_, *kernels_));
    fillViewMenu(*menuBar()->addMenu("&View"));
    viewer_->addActions({output->copyPicture, output->copyValues});
    deviceMenu_ = menuBar()->addMenu("&Device");
    deviceMenu_->addSeparator();
    deviceMenu_->addActions({output->benchmark, output->tune});
    QMenu* compare = menuBar()->addMenu("&Compare");
    compare_->fillMenu(*compare);
    viewer_->fillCompareMenu(*compare);
    compare->addSeparator();
    compare_->fillSavingMenu(*compare);
    files_->fillExamplesMenu(*menuBar()->addMenu("E&xamples"));
    fillHelpMenu(*menuBar()->addMenu("&Help"));

    QToolBar* bar = addToolBar("Tools");
    bar->setObjectName("tools");
    bar->setMovable(false);
    bar->toggleViewAction()->setVisible(false);
    bar->setIconSize({16, 16});
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addActions({open, output->exportFile});
    bar->addSeparator();
    bar->addActions(history);
    bar->addSeparator();
    bar->addWidget(makeLabel("Run on", Tone::Muted));
    bar->addWidget(workspace_.device);
    bar->addSeparator();
    bar->addWidget(makeLabel("Compare with", Tone::Muted));
    bar->addWidget(compare_->chooser());
    auto* spacer = new QWidget;
    spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    bar->addWidget(spacer);
    bar->addActions({output->tune, output->benchmark});
}

QList<QAction*> MainWindow::fillEditMenu(QMenu& menu, const OutputCommands& output) {
    QAction* undo = document_.history().createUndoAction(this);
    undo->setShortcut(QKeySequence::Undo);
    undo->setIcon(iconNamed("undo"));
    undo->setIconText("Undo");
    QAction* redo = document_.history().createRedoAction(this);
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    redo->setIcon(iconNamed("redo"));
    redo->setIconText("Redo");
    menu.addActions({undo, redo});
    menu.addSeparator();
    menu.addActions({output.copyPicture, output.copyValues, output.copyCommand, output.copyPython});
    menu.addAction(iconNamed("paste"), "&Paste a Picture or File", QKeySequence::Paste, this, [this] {
        if (const QMimeData* contents = QApplication::clipboard()->mimeData()) {
            files_->take(*contents);
        }
    });
    return {undo, redo};
}

void MainWindow::fillViewMenu(QMenu& menu) {
    viewer_->fillMenu(menu);
    menu.addSeparator();
    menu.addActions(panelToggles_);
    menu.addAction("Reset the Panels", this, [this] { restoreState(firstArrangement_); });
    QAction* light = menu.addAction("&Light Theme", QKeySequence("Ctrl+L"), this, [](bool isLight) {
        QSettings().setValue("light", isLight);
        applyTheme(isLight ? Theme::Light : Theme::Dark);
    });
    light->setCheckable(true);
    light->setChecked(prefersLight());
}

void MainWindow::fillHelpMenu(QMenu& menu) {
    const auto tell = [this](const QString& title, const QString& text) {
        auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, QMessageBox::Close, this);
        box->setAttribute(Qt::WA_DeleteOnClose);
        box->setModal(false);
        box->show();
    };
    menu.addAction("&Mouse and Keys", QKeySequence("F1"), this,
                   [tell] { tell("Mouse and Keys", kMouseHelp); });
    menu.addAction("&Test This Device…", this, [this] {
        if (side_.device()) {
            (new SelfTestDialog(side_, this))->open();
        }
    });
    menu.addAction("&About", this, [tell] {
        tell("About", "<b>Tensorloupe " TL_VERSION "</b><p>An OpenCL workbench for images and tensors.</p>");
    });
}

void MainWindow::useDevices(DeviceList devices, const LaunchRequest& request) {
    for (DeviceInfo& device : devices.devices) {
        device.memoryCap = request.memoryCap;
    }
    compare_->setDevices(devices);
    workspace_.device->setDevices(devices, *deviceMenu_);
    QStringList lines{textOf(devices.advice)};
    try {
        side_.setDevice(devices.choose(request.device));
        if (!request.against.empty()) {
            const DeviceInfo* other =
                isSample(request.against) ? nullptr : devices.deviceOrFile(request.against);
            other ? target_.useDevice(*other)
                  : target_.open(FileRef::parse(request.against), request.againstInput);
        }
    } catch (const UserError& error) {
        // No other device stands in for one that was asked for.
        lines.prepend(error.what());
    }
    lines.removeAll(QString());
    std::ranges::transform(lines, lines.begin(), capitalized);
    if (!lines.isEmpty()) {
        workspace_.warnings->say(lines.join('\n'));
    }
    refreshStatus();
}

bool MainWindow::isSettled() const {
    return side_.isSettled() && target_.isSettled() && comparisons_.isSettled();
}

void MainWindow::keepUnsavedChain() {
    pipelines_->keepUnsavedChain();
}

void MainWindow::refreshStatus() {
    QStringList parts{"Running…", countOf(document_.lastNode(), "step")};
    if (document_.input().isLoading()) {
        parts.front() = "Loading…";
    } else if (!side_.device() || !document_.input().current()) {
        parts.front() = side_.device() ? "No input" : "No device";
    } else if (isSettled()) {
        const bool hasRun = side_.fault().empty() && side_.obstacleAt(document_.lastNode()).isEmpty();
        parts.front() = hasRun ? "Up to date" : "The chain does not run to its end";
    }
    if (const RunStatus* report = side_.report()) {
        parts.append(formatBytes(report->cachedBytes) + " of results on the device");
    }
    status_->setText(parts.join("   ·   "));
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(kernels_->mayClose() && pipelines_->mayClose());
    QSettings settings;
    settings.setValue("geometry", saveGeometry());
    settings.setValue("arrangement", saveState());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (FileCommands::canTake(*event->mimeData())) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    files_->take(*event->mimeData());
    // A move would make the source delete the file.
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

}  // namespace tl::ui
