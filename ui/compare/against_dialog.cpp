#include "ui/compare/against_dialog.h"

#include <QFormLayout>
#include <QPushButton>

#include "ui/compare/against_fields.h"
#include "ui/evaluation/comparison_target.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {

AgainstDialog::AgainstDialog(ComparisonTarget& comparisonTarget, QWidget* parent)
    : QDialog(parent), target_(&comparisonTarget), array_(new Chooser), error_(new Message(Tone::Error)) {
    QFormLayout* form = makeDialogForm(*this, "B's Options");
    const FileRef& file = comparisonTarget.requestedFile();
    auto* name = new Message(Tone::Plain);
    name->say(pathText(file.path.filename()));
    array_->setObjectName("array");
    array_->addItem(file.entry.empty() ? "The whole file" : textOf(file.entry), textOf(file.entry));
    form->addRow(makeLabel("File", Tone::Muted), name);
    form->addRow(makeLabel("Array", Tone::Muted), array_);
    fields_ = new AgainstFields(comparisonTarget, *form);
    // A device has only the two tolerances.
    for (int row = 0; row < form->rowCount() - 2; ++row) {
        form->setRowVisible(row, !file.path.empty());
    }
    error_->setObjectName("error");
    auto* apply = new QPushButton("Apply");
    apply->setObjectName("apply");
    apply->setDefault(true);
    connect(apply, &QPushButton::clicked, this, &AgainstDialog::accept);
    form->addRow(error_);
    form->addRow(makeRow({nullptr, makeButton("Cancel", [this] { reject(); }), apply}));

    inBackground(
        Mailbox(this), [file] { return listEntries(file.path); },
        [this](const std::vector<FileEntry>& entries) {
            for (const FileEntry& entry : entries) {
                const QString title =
                    textOf(entry.name + "  " + formatShape(entry.shape) + " " + entry.typeName);
                if (array_->itemData(0) == textOf(entry.name)) {
                    array_->setItemText(0, title);
                } else {
                    array_->addItem(title, textOf(entry.name));
                }
            }
        },
        // What has no list of arrays is one array, and opening it says what else is wrong.
        [](const QString& /*message*/) {});
}

void AgainstDialog::accept() {
    try {
        const FileRef file{target_->requestedFile().path, array_->currentData().toString().toStdString()};
        const InputOptions options = fields_->options();
        target_->setTolerance(fields_->tolerance());
        if (file != target_->requestedFile() || options != target_->requestedOptions()) {
            target_->open(file, options);
        }
        QDialog::accept();
    } catch (const UserError& error) {
        error_->say(capitalized(error.what()));
    }
}

}  // namespace tl::ui
