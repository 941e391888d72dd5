#include "ui/files/folder_job_dialog.h"

#include <QFormLayout>
#include <QProgressBar>
#include <QPushButton>

#include "ui/document/document.h"
#include "ui/files/file_dialogs.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {

QLayout* makeFolderRow(QLineEdit* edit, const QString& title) {
    return makeRow({edit, makeButton("Browse…", [edit, title] {
                        askForFolder(edit, title, [edit](const std::filesystem::path& path) {
                            edit->setText(pathText(path));
                        });
                    })});
}

FolderJobDialog::FolderJobDialog(const Document& document, const QString& title, QString verb,
                                 QWidget* parent)
    : QDialog(parent),
      verb_(std::move(verb)),
      form_(makeDialogForm(*this, title)),
      folder_(new QLineEdit),
      progress_(new QProgressBar),
      status_(new Message(Tone::Muted)),
      error_(new Message(Tone::Error)),
      start_(new QPushButton(verb_)) {
    folder_->setObjectName("from");
    if (const Input& input = *document.input().current(); !input.isSample()) {
        folder_->setText(pathText(input.file.path.parent_path()));
    }
    progress_->setTextVisible(false);
    progress_->hide();
    status_->setObjectName("status");
    error_->setObjectName("error");
    start_->setObjectName("start");
    start_->setDefault(true);
    connect(start_, &QPushButton::clicked, this, &FolderJobDialog::toggle);
    form_->addRow(makeLabel("From folder", Tone::Muted), makeFolderRow(folder_, "Folder to Read"));
}

FolderJobDialog::~FolderJobDialog() {
    stop_.request_stop();
}

void FolderJobDialog::finishForm(std::initializer_list<QWidget*> results, QWidget* furtherButton) {
    for (QWidget* part : std::initializer_list<QWidget*>{progress_, status_, error_}) {
        form_->addRow(part);
    }
    for (QWidget* part : results) {
        form_->addRow(part);
    }
    form_->addRow(makeRow({furtherButton, nullptr, makeButton("Close", [this] { reject(); }), start_}));
}

std::filesystem::path FolderJobDialog::folder() const {
    return typedPath(folder_->text());
}

void FolderJobDialog::toggle() {
    if (isRunning_) {
        stop_.request_stop();
        return;
    }
    isRunning_ = true;
    stop_ = {};
    error_->say({});
    progress_->setRange(0, 0);
    progress_->show();
    start_->setText("Cancel");
    try {
        if (folder_->text().isEmpty()) {
            throw UserError("choose a folder to read");
        }
        start(stop_.get_token());
    } catch (const UserError& error) {
        finish({}, capitalized(error.what()));
    }
}

void FolderJobDialog::setTotal(std::size_t files) {
    progress_->setRange(0, static_cast<int>(files));
    progress_->setValue(0);
}

void FolderJobDialog::advance(const QString& tally) {
    progress_->setValue(progress_->value() + 1);
    status_->say(QString("%1 of %2: %3.").arg(progress_->value()).arg(progress_->maximum()).arg(tally));
}

void FolderJobDialog::finish(const QString& tally, const QString& error) {
    isRunning_ = false;
    start_->setText(verb_);
    progress_->hide();
    error_->say(inWindowTerms(error));
    if (!tally.isEmpty()) {
        status_->say((stop_.stop_requested() ? "Cancelled: " : "Finished: ") + tally + ".");
    }
}

void FolderJobDialog::say(const QString& status) {
    status_->say(status);
}

}  // namespace tl::ui
