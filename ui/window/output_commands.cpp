#include "ui/window/output_commands.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QMainWindow>

#include "core/base/errors.h"
#include "core/codegen/python_text.h"
#include "core/pipeline/files/command_line.h"
#include "core/tensor/element.h"
#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/evaluation/result_inspector.h"
#include "ui/files/batch_dialog.h"
#include "ui/files/chain_export_dialog.h"
#include "ui/files/export_dialog.h"
#include "ui/files/statistics_dialog.h"
#include "ui/timings/benchmark_dialog.h"
#include "ui/timings/tune_dialog.h"
#include "ui/widgets/notice.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/window/device_chooser.h"

namespace tl::ui {
namespace {

constexpr std::int64_t kMostValuesCopied = 1 << 20;

/// Rows with tabs between the values, and an empty line between planes.
QString tableOf(const Tensor& tensor) {
    const Tensor planes = tensor.withLayout(Layout::parse("nchw"));
    const TensorDesc& desc = planes.desc();
    std::string text;
    for (std::int64_t count = 1; count <= desc.elementCount(); ++count) {
        text += formatElement(desc.dtype, planes.at(count - 1)) + (count % desc.size.w == 0 ? '\n' : '\t');
        if (count % (desc.size.h * desc.size.w) == 0 && count < desc.elementCount()) {
            text += '\n';
        }
    }
    return textOf(text);
}

}  // namespace

OutputCommands::OutputCommands(const Workspace& workspace)
    : QObject(workspace.window),
      exportFile(makeAction("&Export…", "Ctrl+E", &OutputCommands::showExport)),
      exportFolder(makeAction("Export a Fol&der…", "Ctrl+Shift+E", &OutputCommands::showBatch)),
      exportOnnx(makeAction("Export the Chain as ONN&X…", "",
                            [](OutputCommands* own) { own->showChainExport(ExportKind::Onnx); })),
      exportOpenCl(makeAction("Export the Chain as OpenC&L…", "",
                              [](OutputCommands* own) { own->showChainExport(ExportKind::OpenCl); })),
      measureFolder(makeAction("Stat&istics of a Folder…", "", &OutputCommands::showStatistics)),
      copyPicture(makeAction("&Copy Picture as Shown", "Ctrl+C", &OutputCommands::putPicture)),
      copyValues(makeAction("Copy Exact &Values", "Ctrl+Alt+C", &OutputCommands::putValues)),
      copyCommand(makeAction("Copy as Co&mmand", "Ctrl+Shift+C", &OutputCommands::putCommand)),
      copyPython(makeAction("Copy as P&ython", "", &OutputCommands::putPython)),
      benchmark(makeAction("&Benchmark…", "Ctrl+B", &OutputCommands::showBenchmark)),
      tune(makeAction("&Tune…", "Ctrl+Shift+B", &OutputCommands::showTuning)),
      at_(workspace) {
    exportFile->setIcon(iconNamed("export"));
    exportFile->setIconText("Export");
    exportFile->setToolTip("Write the result or the selected step to a file (Ctrl+E)");
    benchmark->setIcon(iconNamed("benchmark"));
    benchmark->setIconText("Benchmark");
    benchmark->setToolTip("Time the chain repeatedly, on one device or several (Ctrl+B)");
    tune->setIconText("Tune");
    tune->setToolTip("Find and keep this device's fastest schedules for the chain (Ctrl+Shift+B)");
    connect(at_.side, &Evaluation::activityChanged, this, &OutputCommands::refresh);
    refresh();
}

QAction* OutputCommands::makeAction(const QString& title, const char* keys,
                                    const std::function<void(OutputCommands*)>& run) {
    auto* action = new QAction(title, this);
    action->setShortcut(QKeySequence(keys));
    connect(action, &QAction::triggered, this, [this, run] { run(this); });
    return action;
}

void OutputCommands::refresh() {
    const bool isReady = at_.side->device() && at_.document->snapshot();
    for (QAction* action :
         {exportFile, exportFolder, exportOnnx, measureFolder, copyCommand, copyPython, benchmark}) {
        action->setEnabled(isReady);
    }
    for (QAction* action : {exportOpenCl, tune}) {
        action->setEnabled(isReady && at_.side->device()->isOpenCl());
    }
    for (QAction* action : {copyPicture, copyValues}) {
        action->setEnabled(at_.side->shownResult() != nullptr);
    }
}

void OutputCommands::showExport() {
    auto* dialog = new ExportDialog(*at_.document, *at_.side, at_.device->commandName(), at_.window);
    dialog->onWritten = [this](const QString& summary, const QStringList& notes) {
        at_.announce(summary);
        at_.warnings->say(notes.isEmpty() ? QString() : summary + ".\n" + notes.join('\n'));
    };
    dialog->open();
}

void OutputCommands::showBatch() const {
    (new BatchDialog(*at_.document, *at_.side->device(), at_.window))->open();
}

void OutputCommands::showChainExport(ExportKind kind) const {
    (new ChainExportDialog(*at_.document, *at_.side, kind, at_.window))->open();
}

void OutputCommands::showStatistics() const {
    (new StatisticsDialog(*at_.document, *at_.side->device(), at_.window))->open();
}

void OutputCommands::showBenchmark() const {
    (new BenchmarkDialog(at_.document->snapshot(), at_.device->devices().devices, *at_.side->device(),
                         at_.window))
        ->open();
}

void OutputCommands::showTuning() const {
    (new TuneDialog(*at_.document, *at_.side, at_.window))->open();
}

void OutputCommands::putPicture() {
    at_.side->ask(
        this,
        [result = *at_.side->shownResult(), view = at_.document->view()](
            Engine& /*engine*/, Inspector& inspector) { return imageOf(inspector.asShown(result, view)); },
        [this](const QImage& image) {
            QApplication::clipboard()->setImage(image);
            at_.announce(
                QString("Copied the picture, %1 wide and %2 high.").arg(image.width()).arg(image.height()));
        },
        [this](const QString& message) { at_.errors->say(message); });
}

void OutputCommands::putValues() {
    const SharedDeviceTensor tensor = at_.side->shownResult()->tensor;
    const Region region =
        at_.document->viewRequest().regionIn(tensor->desc()).value_or(tensor->desc().whole());
    const QString amount = countOf(region.size.product(), "value");
    if (region.size.product() > kMostValuesCopied) {
        at_.announce(amount + " are too many for the clipboard. Shift-drag a region, or export them.");
        return;
    }
    at_.side->ask(
        this,
        [=](Engine& engine, Inspector& /*inspector*/) {
            return tableOf(engine.device().read(*tensor, region).tensor);
        },
        [this, amount](const QString& table) {
            QApplication::clipboard()->setText(table);
            at_.announce("Copied " + amount + ", as a table for each channel.");
        },
        [this](const QString& message) { at_.errors->say(message); });
}

void OutputCommands::putCommand() {
    const Input& input = *at_.document->input().current();
    QApplication::clipboard()->setText(
        textOf(commandLineFor(input.file, at_.document->pipeline(), at_.device->commandName(),
                              suggestedOutput(input, ".npy"), false)));
    at_.announce("Copied the command that exports the final result.");
}

void OutputCommands::putPython() {
    QApplication::clipboard()->setText(textOf(pythonScriptFor(
        at_.document->input().current()->file, at_.document->pipeline(), at_.device->commandName())));
    at_.announce("Copied a Python script that runs the chain.");
}

}  // namespace tl::ui
