#include "ui/files/batch_dialog.h"

#include <QFormLayout>
#include <QListWidget>

#include "core/devices/device_list.h"
#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/files/export_choices.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

enum class Existing { Fail, Skip, Replace };

}  // namespace

BatchDialog::BatchDialog(const Document& document, DeviceInfo device, QWidget* parent)
    : FolderJobDialog(document, "Export a Folder", "Export", parent),
      device_(std::move(device)),
      to_(new QLineEdit),
      existing_(new Chooser),
      failures_(new QListWidget),
      notes_(new QListWidget),
      passedOver_(new QListWidget) {
    to_->setObjectName("to");
    to_->setToolTip("Each file keeps its name, with the format's extension. A missing folder is made.");
    if (!folder().empty()) {
        to_->setText(pathText(folder() / "out"));
    }
    existing_->addItems({"Keep it, and list it as failed", "Skip it, to resume a batch", "Replace it"});
    say("Runs on " + textOf(device_.name) + ".");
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

    form().addRow(makeLabel("To folder", Tone::Muted), makeFolderRow(to_, "Folder to Write"));
    choices_ = new ExportChoices(document, form());
    form().addRow(makeLabel("If a file exists", Tone::Muted), existing_);
    finishForm({failures_, notes_, passedOver_});
}

BatchRequest BatchDialog::request() const {
    const auto existing = static_cast<Existing>(existing_->currentIndex());
    BatchRequest request{.inputs = {{folder()}},
                         .output = typedPath(to_->text()) / ("{name}" + choices_->extension()),
                         .pipeline = choices_->pipeline(),
                         .options = choices_->options(),
                         .skipExisting = existing == Existing::Skip};
    request.options.replaceExisting = existing == Existing::Replace;
    return request;
}

void BatchDialog::start(const std::stop_token& stop) {
    if (to_->text().isEmpty()) {
        throw UserError("choose a folder to write");
    }
    written_ = skipped_ = 0;
    for (QListWidget* list : {failures_, notes_, passedOver_}) {
        list->clear();
        list->hide();
    }

    const Mailbox mailbox(this);
    inBackground(
        mailbox,
        [this, mailbox, device = device_, job = request(), stop] {
            const std::vector<BatchItem> items = planBatch(job);
            mailbox.post([this, total = items.size()] { setTotal(total); });
            mailbox.post([this, files = passedOverIn(job.inputs)] { showPassedOver(files); });
            Engine engine(openDevice(device));
            return runBatch(engine, job, items, stop,
                            [&](const BatchOutcome& outcome) {
                                mailbox.post([this, outcome] { count(outcome); });
                            })
                .size();
        },
        [this](std::size_t /*finished*/) {
            finish(tally() + (notes_->count() > 0 ? ", with " + countOf(notes_->count(), "note") : ""));
        },
        [this](const QString& message) { finish({}, message); });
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
    advance(tally());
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

}  // namespace tl::ui
