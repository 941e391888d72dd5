#include "ui/files/export_dialog.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QFormLayout>
#include <QPushButton>

#include "core/pipeline/asset_store.h"
#include "core/pipeline/files/command_line.h"
#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/files/export_choices.h"
#include "ui/files/file_dialogs.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

struct Written {
    QString summary;
    QStringList notes;
};

Written write(const ExportData& data, const std::filesystem::path& path) {
    const SavedFiles saved = saveTensor(data.result.output, path, data.options);
    const QString target =
        saved.paths.size() == 1 ? pathText(saved.paths.front()) : countOf(std::ssize(saved.paths), "file");
    return {"Exported " + textOf(data.result.output.desc().text()) + " to " + target,
            linesOf(data.notes) + linesOf(saved.notes)};
}

}  // namespace

std::filesystem::path suggestedOutput(const Input& input, const std::string& extension) {
    const std::filesystem::path source =
        input.isSample() ? std::filesystem::absolute("sample") : input.file.path;
    return source.parent_path() / (source.stem().string() + "_out" + extension);
}

ExportDialog::ExportDialog(Document& document, Evaluation& side, std::string deviceName, QWidget* parent)
    : QDialog(parent),
      document_(&document),
      side_(&side),
      deviceName_(std::move(deviceName)),
      path_(new QLineEdit),
      replace_(new QCheckBox("Replace the file if it exists")),
      status_(new Message(Tone::Muted)),
      error_(new Message(Tone::Error)),
      export_(new QPushButton("Export")) {
    QFormLayout* form = makeDialogForm(*this, "Export");
    choices_ = new ExportChoices(document, *form);
    choices_->onChange = [this] {
        path_->setText(pathText(output().replace_extension(choices_->extension())));
    };
    path_->setObjectName("path");
    path_->setText(pathText(suggestedOutput(*document.input().current(), choices_->extension())));
    path_->setToolTip(
        "The extension decides the format. {n} in the name gives each image of a batch a file.");
    connect(path_, &QLineEdit::textEdited, this, [this] { choices_->chooseFormatOf(output()); });
    error_->setObjectName("error");
    export_->setDefault(true);
    connect(export_, &QPushButton::clicked, this, &ExportDialog::accept);

    QPushButton* browseButton = makeButton("Browse…", [this] { browse(); });
    browseButton->setObjectName("browse");
    form->addRow(makeLabel("File", Tone::Muted), makeRow({path_, browseButton}));
    form->addRow(QString(), replace_);
    form->addRow(status_);
    form->addRow(error_);
    form->addRow(makeRow({makeButton("Copy as Command", [this] { copyCommand(); }), nullptr,
                          makeButton("Cancel", [this] { reject(); }), export_}));
    path_->setFocus();
}

ExportDialog::~ExportDialog() {
    stop_.request_stop();
}

std::filesystem::path ExportDialog::output() const {
    return typedPath(path_->text());
}

void ExportDialog::browse() {
    askForNewFile(this, "Export To", path_->text(), [this](const std::filesystem::path& path) {
        path_->setText(pathText(path));
        choices_->chooseFormatOf(path);
        confirmed_ = path;
    });
}

void ExportDialog::copyCommand() {
    QApplication::clipboard()->setText(
        textOf(commandLineFor(document_->input().current()->file, choices_->pipeline(), deviceName_, output(),
                              choices_->options().asShown)));
    status_->say("The command is on the clipboard.");
}

void ExportDialog::accept() {
    export_->setEnabled(false);
    error_->say({});
    status_->say("Exporting…");
    ExportOptions options = choices_->options();
    options.replaceExisting = replace_->isChecked() || output() == confirmed_;

    const OnError failed = [this](const QString& message) { fail(message); };
    const auto done = [this](const Written& written) {
        onWritten(written.summary, written.notes);
        QDialog::accept();
    };
    side_->ask(
        this,
        [options, input = document_->input().current(), pipeline = choices_->pipeline(), path = output(),
         stop = stop_.get_token()](Engine& engine, Inspector& /*inspector*/) {
            refuseToReplaceInputs(path, input->file, pipeline);
            AssetStore assets;
            const Chain chain =
                Chain::prepare(pipeline.forInput(input->file.path), input->loaded.tensor.desc(), assets);
            return prepareExport(engine, input->loaded, chain, pipeline.view, options, stop);
        },
        [this, done, failed, path = output()](const ExportData& exported) {
            inBackground(
                Mailbox(this), [exported, path, promise = promiseToSave()] { return write(exported, path); },
                done, failed);
        },
        failed);
}

void ExportDialog::fail(const QString& message) {
    export_->setEnabled(true);
    status_->say({});
    error_->say(inWindowTerms(message));
}

}  // namespace tl::ui
