#include "ui/files/batch_dialog.h"

#include <QFormLayout>
#include <QListWidget>
#include <QProgressBar>
#include <QPushButton>

#include "core/devices/device_list.h"
#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/files/export_choices.h"
#include "ui/files/file_dialogs.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

enum class Existing { Fail, Skip, Replace };

QLayout* folderRow(QLineEdit* edit, const QString& title) {
    return makeRow({edit, makeButton("Browse…", [edit, title] {
                        askForFolder(edit, title, [edit](const std::filesystem::path& path) {
                            edit->setText(pathText(path));
                        });
                    })});
}

}  // namespace

BatchDialog::BatchDialog(const Document& document, DeviceInfo device, QWidget* parent)
    : QDialog(parent),
      device_(std::move(device)),
      from_(new QLineEdit),
      to_(new QLineEdit),
      existing_(new Chooser),
      progress_(new QProgressBar),
      status_(new Message(Tone::Muted)),
      error_(new Message(Tone::Error)),
      failures_(new QListWidget),
      notes_(new QListWidget),
      passedOver_(new QListWidget),
      start_(new QPushButton("Export")) {
    QFormLayout* form = makeDialogForm(*this, "Export a Folder");
    from_->setObjectName("from");
    to_->setObjectName("to");
    to_->setToolTip("Each file keeps its name, with the format's extension. A missing folder is made.");
    if (const Input& input = *document.input().current(); !input.isSample()) {
        from_->setText(pathText(input.file.path.parent_path()));
        to_->setText(pathText(input.file.path.parent_path() / "out"));
    }
    existing_->addItems({"Keep it, and list it as failed", "Skip it, to resume a batch", "Replace it"});
    progress_->setTextVisible(false);
    progress_->hide();
    status_->setObjectName("status");
    status_->say("Runs on " + textOf(device_.name) + ".");
    failures_->setObjectName("failures");
    passedOver_->setObjectName("passedOver");
    passedOver_->setAccessibleName("Files passed over");
    notes_->setObjectName("notes");
    notes_->setAccessibleName("Notes");
    for (QListWidget* list : {failures_, notes_, passedOver_}) {
        list->setWordWrap(true);
        list->setFixedHeight(100);
        list->hide();
    }
    start_->setObjectName("start");
    start_->setDefault(true);
    connect(start_, &QPushButton::clicked, this, &BatchDialog::start);

    form->addRow(makeLabel("From folder", Tone::Muted), folderRow(from_, "Folder to Read"));
    form->addRow(makeLabel("To folder", Tone::Muted), folderRow(to_, "Folder to Write"));
    choices_ = new ExportChoices(document, *form);
    form->addRow(makeLabel("If a file exists", Tone::Muted), existing_);
    for (QWidget* part :
         std::initializer_list<QWidget*>{progress_, status_, error_, failures_, notes_, passedOver_}) {
        form->addRow(part);
    }
    form->addRow(makeRow({nullptr, makeButton("Close", [this] { reject(); }), start_}));
}

BatchDialog::~BatchDialog() {
    stop_.request_stop();
}

BatchRequest BatchDialog::request() const {
    const auto existing = static_cast<Existing>(existing_->currentIndex());
    BatchRequest request{.inputs = {{typedPath(from_->text())}},
                         .output = typedPath(to_->text()) / ("{name}" + choices_->extension()),
                         .pipeline = choices_->pipeline(),
                         .options = choices_->options(),
                         .skipExisting = existing == Existing::Skip};
    request.options.replaceExisting = existing == Existing::Replace;
    return request;
}

void BatchDialog::start() {
    if (isRunning_) {
        stop_.request_stop();
        return;
    }
    if (from_->text().isEmpty() || to_->text().isEmpty()) {
        error_->say("Choose a folder to read and a folder to write.");
        return;
    }
    isRunning_ = true;
    stop_ = {};
    written_ = skipped_ = 0;
    for (QListWidget* list : {failures_, notes_, passedOver_}) {
        list->clear();
        list->hide();
    }
    error_->say({});
    progress_->setRange(0, 0);
    progress_->show();
    start_->setText("Cancel");

    const Mailbox mailbox(this);
    inBackground(
        mailbox,
        [this, mailbox, device = device_, job = request(), stop = stop_.get_token()] {
            const std::vector<BatchItem> items = planBatch(job);
            mailbox.post([this, total = static_cast<int>(items.size())] {
                progress_->setRange(0, total);
                progress_->setValue(0);
            });
            mailbox.post([this, files = passedOverBy(job)] { showPassedOver(files); });
            Engine engine(openDevice(device));
            return runBatch(engine, job, items, stop,
                            [&](const BatchOutcome& outcome) {
                                mailbox.post([this, outcome] { count(outcome); });
                            })
                .size();
        },
        [this](std::size_t /*finished*/) { finish({}); },
        [this](const QString& message) { finish(message); });
}

void BatchDialog::count(const BatchOutcome& outcome) {
    const QString name = pathText(outcome.item.input.path.filename());
    for (const QString& line : linesOf(outcome.notes)) {
        notes_->addItem(name + ": " + line);
        notes_->show();
    }
    if (outcome.status == BatchStatus::Written) {
        ++written_;
    } else if (outcome.status == BatchStatus::Skipped) {
        ++skipped_;
    } else {
        const QString cause = inWindowTerms(textOf(outcome.error));
        failures_->addItem(cause.contains(name) ? cause : name + ": " + cause);
        failures_->show();
    }
    progress_->setValue(written_ + skipped_ + failures_->count());
    status_->say(QString("%1 of %2: %3.").arg(progress_->value()).arg(progress_->maximum()).arg(tally()));
}

void BatchDialog::showPassedOver(const std::vector<std::filesystem::path>& files) {
    for (const std::filesystem::path& file : files) {
        passedOver_->addItem(
            QString("Passed over %1: not a readable image or tensor").arg(pathText(file.filename())));
    }
    passedOver_->setVisible(!files.empty());
}

QString BatchDialog::tally() const {
    return QString("%1 written, %2 skipped, %3 failed").arg(written_).arg(skipped_).arg(failures_->count());
}

void BatchDialog::finish(const QString& error) {
    isRunning_ = false;
    start_->setText("Export");
    progress_->hide();
    error_->say(inWindowTerms(error));
    if (error.isEmpty()) {
        status_->say((stop_.stop_requested() ? "Cancelled: " : "Finished: ") + tally() +
                     (notes_->count() > 0 ? ", with " + countOf(notes_->count(), "note") + "." : "."));
    }
}

}  // namespace tl::ui
