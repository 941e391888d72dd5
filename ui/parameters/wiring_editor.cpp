#include "ui/parameters/wiring_editor.h"

#include <QGridLayout>

#include "core/pipeline/asset_store.h"
#include "core/pipeline/wiring.h"
#include "ui/document/document.h"
#include "ui/parameters/form.h"
#include "ui/parameters/text_fields.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/file_drop.h"
#include "ui/widgets/text.h"

namespace tl::ui {

WiringEditor::WiringEditor(Document& document, int node, std::function<void(const QString&)> report)
    : document_(&document),
      node_(node),
      report_(std::move(report)),
      form_(makeForm()),
      nameLabel_(makeFormLabel("Name")),
      name_(new QLineEdit) {
    setLayout(form_);
    name_->setObjectName("name");
    name_->setAccessibleName("Name");
    name_->setPlaceholderText("None");
    name_->setToolTip("What other steps, --take and --set call this step");
    connect(name_, &QLineEdit::editingFinished, this, &WiringEditor::rename);
    form_->addWidget(nameLabel_, 0, 0);
    form_->addWidget(name_, 0, 1);
}

std::size_t WiringEditor::inputCount() const {
    const Step& step = document_->stepAt(node_);
    return std::min(step.operation().mostInputs, std::max<std::size_t>(1, step.from().size()));
}

void WiringEditor::addRow() {
    const std::size_t place = rows_.size();
    const Operation& operation = document_->stepAt(node_).operation();
    QString label = "Input";
    if (operation.mostInputs > 1) {
        label += " " + (operation.inputNames.empty() ? QString::number(place + 1)
                                                     : textOf(operation.inputNames[place]));
    }
    const Row row = rows_.emplace_back(Row{makeFormLabel(label), new Chooser});
    row.menu->setObjectName(QString("input %1").arg(place + 1));
    row.menu->setAccessibleName(label);
    row.menu->setToolTip("What this step reads. Drop a file here to load it.");
    connect(row.menu, &QComboBox::activated, this, [this, place](int item) { choose(place, item); });
    acceptFileDrops(
        *row.menu, [] { return true; },
        [this, place](const std::filesystem::path& path) { document_->loadInput(node_, place, {path}); });
    const int index = form_->rowCount();
    form_->addWidget(row.label, index, 0);
    form_->addWidget(row.menu, index, 1);
}

void WiringEditor::refresh(bool showsAll) {
    const Step& step = document_->stepAt(node_);
    const std::size_t most = step.operation().mostInputs;
    const bool showsInputs = showsAll || most > 1 || !step.from().empty();
    // The row after the last input adds one.
    const std::size_t shown = showsInputs ? std::min(most, inputCount() + 1) : 0;
    while (rows_.size() < shown) {
        addRow();
    }
    // The earlier nodes, in order, and then the two commands.
    QStringList items{"The input"};
    for (int node = 1; node < node_; ++node) {
        items.append(QString("%1. %2").arg(node).arg(titleOfStep(*document_, node)));
    }
    items.append("Load a file…");
    for (std::size_t place = 0; place < rows_.size(); ++place) {
        rows_[place].label->setVisible(place < shown);
        rows_[place].menu->setVisible(place < shown);
        const bool isNamed = place < step.from().size();
        const int unnamed = place == 0 ? node_ - 1 : -1;
        // Inputs that go by name keep their places, so only the last of them can be taken away.
        const bool canGo =
            isNamed && inputCount() > 1 && (step.operation().inputNames.empty() || place + 1 == inputCount());
        rows_[place].menu->setPlaceholderText(isNamed ? textOf(step.from()[place]) + " (missing)"
                                                      : QString("None"));
        rows_[place].menu->offer(
            canGo ? items + QStringList{"None"} : items,
            isNamed ? findEarlierNode(document_->steps(), node_, step.from()[place]).value_or(-1) : unnamed);
    }
    const bool showsName = showsAll || !step.name().empty();
    nameLabel_->setVisible(showsName);
    name_->setVisible(showsName);
    if (!name_->isModified()) {
        name_->setText(textOf(step.name()));
    }
    setVisible(showsName || shown > 0);
}

void WiringEditor::choose(std::size_t place, int item) {
    if (item == node_) {
        refresh(!name_->isHidden());
        askForTensorFile(this, [this, place](const std::filesystem::path& path) {
            document_->loadInput(node_, place, {path});
        });
    } else {
        document_->setInput(node_, place, item < node_ ? std::optional(item) : std::nullopt);
    }
}

void WiringEditor::rename() {
    if (!name_->isModified()) {
        return;
    }
    name_->setModified(false);
    try {
        document_->renameStep(node_, name_->text().trimmed().toStdString());
    } catch (const UserError& error) {
        report_(error.what());
    }
}

QString titleOfStep(const Document& document, int node) {
    const Step& step = document.stepAt(node);
    const std::vector<FileRef> files = filesNamedBy({.steps = {step}});
    if (step.operation().mostInputs == 0 && !files.empty()) {
        return pathText(FileRef{files.front().path.filename(), files.front().entry}.text());
    }
    // A name that the wiring made up from the operation's says less than its title.
    const bool isOwnName = !step.name().empty() && !step.name().starts_with(step.operation().name);
    return textOf(isOwnName ? step.name() : step.operation().title);
}

}  // namespace tl::ui
