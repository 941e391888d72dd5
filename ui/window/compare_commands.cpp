#include "ui/window/compare_commands.h"

#include <QMainWindow>
#include <QMenu>
#include <QStatusBar>

#include "core/compare/record_file.h"
#include "core/compare/report.h"
#include "core/engine/files/export.h"
#include "core/io/files.h"
#include "ui/compare/against_dialog.h"
#include "ui/compare/devices_dialog.h"
#include "ui/compare/folder_dialog.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_target.h"
#include "ui/files/file_dialogs.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/notice.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/window/device_chooser.h"

namespace tl::ui {

CompareCommands::CompareCommands(const Workspace& workspace, ComparisonTarget& comparisonTarget)
    : QObject(workspace.window), at_(workspace), target_(&comparisonTarget), chooser_(new Chooser) {
    chooser_->setObjectName("counterpart");
    chooser_->setAccessibleName("Compare with");
    chooser_->setFixedWidth(240);
    // The first item names the present choice.
    connect(chooser_, &QComboBox::activated, this, [this](int item) {
        chooser_->setCurrentIndex(0);
        if (item > 1) {
            choices_.at(chooser_->itemData(item).toInt())->trigger();
        }
    });
    connect(&comparisonTarget, &ComparisonTarget::changed, this, &CompareCommands::refresh);
    connect(&comparisonTarget, &ComparisonTarget::changed, this, &CompareCommands::offerRecordsChain);
    connect(&comparisonTarget, &ComparisonTarget::failed, this, [this](const QString& message) {
        if (target_->requestedFile().path.empty()) {
            at_.errors->say(inWindowTerms(message));
        } else {
            at_.errors->say(inWindowTerms(message), "B's Options…", [this] { showOptions(); });
        }
    });
}

void CompareCommands::fillMenu(QMenu& menu) {
    menu_ = &menu;
    choices_ = {
        menu.addAction("The Step's &Input", QKeySequence("Ctrl+I"), target_, &ComparisonTarget::useStepInput),
        menu.addAction("This Result, &Pinned", QKeySequence("Ctrl+P"), target_, &ComparisonTarget::pin),
        menu.addAction("A &File or Record…", QKeySequence("Ctrl+Alt+O"), this,
                       &CompareCommands::askForComparisonTarget),
        menu.addAction("The Models' &Other Precision", target_, &ComparisonTarget::useOtherPrecision),
        menu.addAction("A Folder of &Layers…", this,
                       [this] {
                           askForFolder(at_.window, "Compare With",
                                        [this](const std::filesystem::path& path) { target_->open({path}); });
                       }),
        menu.addAction("&Nothing", QKeySequence("0"), target_, &ComparisonTarget::clear)};
    const auto offerForModels = [this, forModels = choices_.mid(3, 2)] {
        const bool hasModel = std::ranges::any_of(at_.document->steps(), &Step::isModel);
        if (forModels.front()->isVisible() != hasModel) {
            std::ranges::for_each(forModels, [=](QAction* action) { action->setVisible(hasModel); });
            refresh();
        }
    };
    std::ranges::for_each(choices_.mid(3, 2), [](QAction* action) { action->setVisible(false); });
    connect(at_.document, &Document::stepsChanged, this, offerForModels);
    menu.addAction("All &Devices…", QKeySequence("Ctrl+Shift+D"), this, [this] {
        (new DevicesDialog(*at_.document, *at_.side, *target_, at_.device->devices().devices, at_.window))
            ->show();
    });
    menu.addAction("A Folder with Its D&umps…", this, [this] {
        if (at_.side->device() && at_.document->input().current()) {
            (new FolderDialog(*at_.document, *at_.side, *target_, at_.window))->show();
        }
    });
    menu.addAction("B's Options and Toleran&ce…", this, &CompareCommands::showOptions);
    menu.addSeparator();
}

void CompareCommands::showOptions() {
    (new AgainstDialog(*target_, at_.window))->open();
}

void CompareCommands::fillSavingMenu(QMenu& menu) {
    menu.addAction("Save a &Record of A…", this, [this] {
        askForNewFile(at_.window, "Save a Record", "record.npz",
                      [this](const std::filesystem::path& path) { writeRecord(path); });
    });
    report_ = menu.addAction("Save a Repor&t…", this, [this] {
        askForNewFile(at_.window, "Save a Report", "report.html",
                      [this](const std::filesystem::path& path) { writeReport(path); });
    });
    refresh();
}

void CompareCommands::setDevices(const DeviceList& devices) {
    QAction* firstOther = choices_.front();
    for (const DeviceInfo& device : devices.devices) {
        auto* action =
            new QAction(plainMenuText(QString("%1: ").arg(device.index) + textOf(device.name)), this);
        action->setIconText(textOf(device.name));
        connect(action, &QAction::triggered, this, [this, device] { target_->useDevice(device); });
        menu_->insertAction(firstOther, action);
        choices_.insert(device.index, action);
    }
    refresh();
}

void CompareCommands::askForComparisonTarget() {
    askForFile(at_.window, "Compare With", {},
               [this](const std::filesystem::path& path) { target_->open({path}); });
}

void CompareCommands::refresh() {
    chooser_->clear();
    chooser_->addItem(dotIcon(target_->isChosen() ? colors().sides[1] : colors().faint),
                      target_->isChosen() ? target_->title() : "Nothing");
    chooser_->insertSeparator(1);
    for (const QAction* choice : choices_) {
        // The last choice is "Nothing", which the first item may already say.
        if (choice->isVisible() && (target_->isChosen() || choice != choices_.back())) {
            chooser_->addItem(choice->iconText(), choices_.indexOf(choice));
        }
    }
    chooser_->setToolTip(
        plainTip(target_->isChosen() ? "B: " + target_->title() : "Choose a B to compare with"));
    report_->setEnabled(target_->comparer() != nullptr);
}

void CompareCommands::offerRecordsChain() {
    const std::shared_ptr<const Record> record = target_->record();
    const Snapshot* now = at_.document->snapshot().get();
    if (!record ||
        (now != nullptr && now->input->source.valuesKey == record->input.valuesKey &&
         record->stepsSharedWith(now->chain) == std::max(record->steps.size(), now->steps.size()))) {
        return;
    }
    at_.warnings->say("A record is compared step by step, as far as the input and the chain are its own.",
                      "Use Its Input and Chain", [this, record, file = target_->file()] {
                          at_.document->replaceGuardedly(record->pipeline, "Use the record's chain");
                          at_.document->open({file});
                      });
}

void CompareCommands::writeRecord(const std::filesystem::path& path) {
    const std::shared_ptr<const Input> input = at_.document->input().current();
    if (!input) {
        return;
    }
    at_.side->ask(
        this,
        [=, pipeline = at_.document->pipeline(), promise = promiseToSave()](Engine& engine,
                                                                            Inspector& /*inspector*/) {
            refuseToReplaceInputs(path, input->file, pipeline);
            const Record record = recordRun(engine, input->source, pipeline.forInput(input->file.path));
            saveRecord(record, path, layersOn(engine, record));
            return "Saved " + pathText(path);
        },
        [this](const QString& summary) { at_.announce(summary); },
        [this](const QString& message) { at_.errors->say(message); });
}

void CompareCommands::writeReport(const std::filesystem::path& path) {
    const std::shared_ptr<const Input> input = at_.document->input().current();
    if (!input) {
        return;
    }
    const std::shared_ptr<const LoadedTensor> values = target_->values();
    at_.window->statusBar()->showMessage("Comparing…");
    at_.side->ask(
        this,
        [=, pipeline = values ? at_.document->pipelineTo(at_.document->shown()) : at_.document->pipeline(),
         compare = target_->comparer(), promise = promiseToSave()](Engine& engine, Inspector& /*inspector*/) {
            Comparison comparison =
                compare(engine, recordRun(engine, input->source, pipeline.forInput(input->file.path)), {});
            comparison.notes.insert(comparison.notes.begin(), input->loaded.notes.begin(),
                                    input->loaded.notes.end());
            refuseToReplaceInputs(path, input->file, pipeline);
            writeFile(path, reportPage(comparison, input->file.path.filename()));
            return "Saved " + pathText(path);
        },
        [this](const QString& summary) { at_.announce(summary); },
        [this](const QString& message) {
            at_.window->statusBar()->clearMessage();
            at_.errors->say(message);
        });
}

}  // namespace tl::ui
