#include "ui/files/chain_export_dialog.h"

#include <QCheckBox>
#include <QFormLayout>
#include <QPushButton>

#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/files/export_dialog.h"
#include "ui/files/file_dialogs.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {

ChainExportDialog::ChainExportDialog(Document& document, Evaluation& side, ExportKind kind, QWidget* parent)
    : QDialog(parent),
      document_(&document),
      side_(&side),
      kind_(kind),
      path_(new QLineEdit),
      replace_(new QCheckBox("Replace existing files")),
      status_(new Message(Tone::Muted)),
      error_(new Message(Tone::Error)),
      export_(new QPushButton("Export")) {
    const bool isOnnx = kind == ExportKind::Onnx;
    const Input& input = *document.input().current();
    QFormLayout* form =
        makeDialogForm(*this, isOnnx ? "Export the Chain as ONNX" : "Export the Chain as OpenCL");
    path_->setObjectName("path");
    path_->setText(pathText(suggestedOutput(input, isOnnx ? ".onnx" : "_opencl")));
    status_->setObjectName("status");
    status_->say(QString(isOnnx ? "A model in standard operators, which takes %1."
                                : "This device's kernels and a C program that runs them on %1.")
                     .arg(textOf(input.loaded.tensor.desc().text())));
    error_->setObjectName("error");
    export_->setObjectName("export");
    export_->setDefault(true);
    connect(export_, &QPushButton::clicked, this, &ChainExportDialog::accept);

    form->addRow(makeLabel(isOnnx ? "File" : "Folder", Tone::Muted),
                 makeRow({path_, makeButton("Browse…", [this] { browse(); })}));
    form->addRow(QString(), replace_);
    form->addRow(status_);
    form->addRow(error_);
    form->addRow(makeRow({nullptr, makeButton("Close", [this] { reject(); }), export_}));
    path_->setFocus();
}

ChainExportDialog::~ChainExportDialog() {
    stop_.request_stop();
}

void ChainExportDialog::browse() {
    askForNewFile(this, "Export To", path_->text(), [this](const std::filesystem::path& path) {
        path_->setText(pathText(path));
        confirmed_ = kind_ == ExportKind::Onnx ? path : "";
    });
}

void ChainExportDialog::accept() {
    export_->setEnabled(false);
    error_->say({});
    status_->say("Exporting…");
    const auto input = document_->input().current();
    const std::filesystem::path path = typedPath(path_->text());
    side_->ask(
        this,
        [input, pipeline = document_->pipeline().forInput(input->file.path), stop = stop_.get_token(),
         request = ChainExportRequest{kind_, path, replace_->isChecked() || path == confirmed_, input->file}](
            Engine& engine, Inspector& /*inspector*/) {
            return exportChain(engine, input->loaded.tensor, pipeline, request, stop);
        },
        [this, path](const ChainExport& made) { present(made, path); },
        [this](const QString& message) {
            export_->setEnabled(true);
            status_->say({});
            error_->say(inWindowTerms(message));
        });
}

void ChainExportDialog::present(const ChainExport& made, const std::filesystem::path& path) {
    export_->setEnabled(true);
    const QString more = made.deviation ? textOf(made.deviation->text()).trimmed()
                                        : "There, make builds ./pipeline IN.raw OUT.raw.";
    status_->say(
        (QStringList{"Wrote " + pathText(path) + ", which gives " + textOf(made.output.text()) + ".", more} +
         linesOf(made.notes))
            .join('\n'));
}

}  // namespace tl::ui
