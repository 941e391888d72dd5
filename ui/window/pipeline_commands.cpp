#include "ui/window/pipeline_commands.h"

#include <QDir>
#include <QMainWindow>
#include <QMenu>
#include <QMessageBox>
#include <QSettings>
#include <QUndoStack>
#include <map>

#include "core/base/errors.h"
#include "core/pipeline/files/pipeline_file.h"
#include "ui/document/document.h"
#include "ui/files/file_dialogs.h"
#include "ui/widgets/notice.h"
#include "ui/widgets/text.h"
#include "ui/window/launch.h"
#include "ui/window/recent_files.h"

namespace tl::ui {
namespace {

constexpr const char* kLastChain = "chain";

Pipeline example(const QString& fileName) {
    QFile file(":/examples/" + fileName);
    file.open(QIODevice::ReadOnly);
    return parsePipeline(file.readAll().toStdString(), {});
}

FileRef sampleForExample(const QString& fileName) {
    static const std::map<QString, std::string_view> samples{{"letterbox_from_nv12.json", "@sample_nv12"},
                                                             {"develop_a_raw10_frame.json", "@sample_raw10"},
                                                             {"choose_a_denoiser.json", "@sample_noisy"},
                                                             {"threshold_cells.json", "@sample_cells"},
                                                             {"straighten_a_page.json", "@sample_page"}};
    return {samples.contains(fileName) ? samples.at(fileName) : kSampleName};
}

Pipeline showcase() {
    return example("five_operations.json");
}

}  // namespace

PipelineCommands::PipelineCommands(const Workspace& workspace, Notice& offer)
    : QObject(workspace.window), at_(workspace), offer_(&offer) {
    connect(at_.document, &Document::withheld, this, &PipelineCommands::askToRunKernels);
    connect(at_.document, &Document::stepsChanged, this, &PipelineCommands::refreshUnsaved);
    connect(at_.document, &Document::viewChanged, this, &PipelineCommands::refreshUnsaved);
    // The file belongs to one chain: saving another, or an earlier one, asks for a name.
    connect(at_.document, &Document::replaced, this, [this] {
        path_.clear();
        chainsFirstEdit_ = at_.document->history().index();
    });
    connect(&at_.document->history(), &QUndoStack::indexChanged, this, [this](int index) {
        if (index < chainsFirstEdit_) {
            path_.clear();
            chainsFirstEdit_ = 0;
        }
    });
}

void PipelineCommands::fillFileMenu(QMenu& menu) {
    menu.addAction("Open &Pipeline…", QKeySequence("Ctrl+Shift+O"), this, [this] {
        askForFile(at_.window, "Open Pipeline", "Pipelines (*.json)",
                   [this](const std::filesystem::path& path) { open(path, [] {}); });
    });
    menu.addAction("&Save Pipeline", QKeySequence::Save, this, [this] { save([] {}); });
    menu.addAction("Save Pipeline &As…", QKeySequence("Ctrl+Shift+S"), this, [this] { saveAs([] {}); });
    QAction* last = menu.addAction("Restore the Last &Chain", this, [this] {
        restore(QSettings().value(kLastChain).toString(), "Restore the last chain");
    });
    connect(&menu, &QMenu::aboutToShow, last, [last] { last->setEnabled(QSettings().contains(kLastChain)); });
}

void PipelineCommands::fillExamplesMenu(QMenu& menu) {
    for (const QString& fileName : QDir(":/examples").entryList()) {
        const QString title = choiceTitle(fileName.section('.', 0, 0).toStdString());
        menu.addAction(title, this, [this, fileName] {
            onceSafe("loading the example", [this, fileName] {
                at_.document->replace(example(fileName), "Load an example", sampleForExample(fileName));
                markSaved(at_.document->steps());
            });
        });
    }
}

void PipelineCommands::start(const LaunchRequest& request) {
    Pipeline pipeline = request.pipeline.value_or(showcase());
    if (request.input != InputOptions()) {
        pipeline.input = request.input;
    }
    saved_ = pipeline.steps;
    at_.document->start(pipeline, request.pipeline ? Document::Start::Given : Document::Start::Showcase);
    if (const std::optional<LeftChain> left = recovery_.claimLeftChain()) {
        offer(*left);
    }
}

void PipelineCommands::open(const std::filesystem::path& path, const Task& then) {
    inBackground(
        Mailbox(this), [path] { return loadPipeline(path); },
        [this, path, then](const LoadedPipeline& loaded) {
            onceSafe("opening another", [=, this] {
                at_.errors->say({});
                at_.document->replaceGuardedly(loaded.pipeline, "Open a pipeline");
                path_ = loaded.isImported ? std::filesystem::path() : path;
                markSaved(at_.document->steps());
                addToRecent(path);
                then();
            });
        },
        [this, then](const QString& message) {
            at_.warnings->say("The pipeline was not opened, and the chain is kept.\n" + message);
            then();
        });
}

void PipelineCommands::askToRunKernels(const std::vector<int>& nodes) {
    at_.warnings->say(
        "This chain holds a kernel of its own, which can do whatever a program can. It is switched off "
        "until you agree.",
        "Run the Kernel", [this, nodes, steps = at_.document->steps()] {
            // After an edit they may be elsewhere, and other steps may be in their places.
            const bool wasSaved = saved_ == at_.document->steps();
            for (int now = 1; now <= at_.document->lastNode(); ++now) {
                if (std::ranges::any_of(
                        nodes, [&](int node) { return steps[node - 1] == at_.document->stepAt(now); })) {
                    at_.document->setEnabled(now, true);
                }
            }
            if (wasSaved) {
                markSaved(at_.document->steps());
            }
        });
}

void PipelineCommands::save(const Task& onSaved) {
    path_.empty() ? saveAs(onSaved) : saveTo(path_, onSaved);
}

void PipelineCommands::saveAs(const Task& onSaved) {
    askForNewFile(at_.window, "Save Pipeline", path_.empty() ? "pipeline.json" : pathText(path_),
                  [this, onSaved](const std::filesystem::path& path) { saveTo(path, onSaved); });
}

void PipelineCommands::saveTo(const std::filesystem::path& path, const Task& onSaved) {
    inBackground(
        Mailbox(this),
        [path, pipeline = at_.document->pipeline(), promise = promiseToSave()] {
            savePipeline(pipeline, path);
            return pipeline.steps;
        },
        [this, path, onSaved](const std::vector<Step>& steps) {
            path_ = path;
            markSaved(steps);
            addToRecent(path);
            at_.announce("Saved " + pathText(path));
            onSaved();
        },
        [this](const QString& message) { at_.errors->say(message); });
}

void PipelineCommands::markSaved(std::vector<Step> steps) {
    saved_ = std::move(steps);
    refreshUnsaved();
}

void PipelineCommands::refreshUnsaved() {
    const Document& document = *at_.document;
    const bool isUnsaved = !document.steps().empty() && document.steps() != saved_;
    at_.window->setWindowModified(isUnsaved);
    const Input* input = document.input().current().get();
    recovery_.keep(isUnsaved
                       ? std::optional(UnsavedChain{document.pipeline(), input ? input->file : FileRef()})
                       : std::nullopt);
}

bool PipelineCommands::mayClose() {
    if (at_.window->isWindowModified() && !discardsChanges_) {
        onceSafe("closing", [this] {
            discardsChanges_ = true;
            at_.window->close();
        });
        return false;
    }
    const Pipeline pipeline = at_.document->pipeline();
    if (!pipeline.steps.empty() && pipeline.steps != showcase().steps) {
        try {
            QSettings().setValue(
                kLastChain, textOf(formatPipeline({.steps = pipeline.steps, .view = pipeline.view}, "/")));
        } catch (const UserError& error) {
            qWarning("The last chain is not kept: %s", error.what());
        }
    }
    return true;
}

void PipelineCommands::onceSafe(const QString& deed, const Task& proceed) {
    if (!at_.window->isWindowModified()) {
        proceed();
        return;
    }
    auto* box = new QMessageBox(QMessageBox::NoIcon, "Unsaved Chain",
                                "Save the chain as a pipeline before " + deed + "?",
                                QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, at_.window);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setDefaultButton(QMessageBox::Save);
    connect(
        box, &QDialog::finished, this,
        [this, proceed](int answer) {
            if (answer == QMessageBox::Save) {
                save(proceed);
            } else if (answer == QMessageBox::Discard) {
                proceed();
            }
        },
        Qt::QueuedConnection);
    box->open();
}

void PipelineCommands::offer(const LeftChain& left) {
    const bool hasFile = !left.input.path.empty() && !isSample(left.input.path);
    offer_->say(QString("Tensorloupe ended unexpectedly, with an unsaved chain%1.")
                    .arg(hasFile ? " on " + pathText(left.input.path.filename()) : QString()),
                "Restore the Chain", [this, left, hasFile] {
                    restore(left.pipeline, "Restore the unsaved chain", hasFile ? left.input : FileRef());
                });
    offer_->onAnswered = [this, left] {
        QSettings().setValue(kLastChain, left.pipeline);
        recovery_.dropLeftChain();
    };
}

void PipelineCommands::restore(const QString& pipeline, const QString& action, const FileRef& input) const {
    try {
        const Pipeline kept = parsePipeline(pipeline.toStdString(), "/");
        // Its input options are those of one file, not of every file opened from now on.
        at_.document->replace({.steps = kept.steps, .view = kept.view}, action);
        if (!input.path.empty()) {
            at_.document->input().open(input, kept.input);
        }
    } catch (const UserError& error) {
        at_.errors->say(error.what());
    }
}

}  // namespace tl::ui
