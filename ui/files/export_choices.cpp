#include "ui/files/export_choices.h"

#include <QCheckBox>
#include <QFormLayout>
#include <QSpinBox>

#include "core/engine/interactive/inspector.h"
#include "ui/document/document.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

QString nodeTitle(const Document& document, int node) {
    const QString name = node == 0 ? QString("the input") : textOf(document.stepAt(node).operation().title);
    const std::optional<TensorDesc> desc = document.descAt(node);
    return name + ", " + (desc ? textOf(desc->text()) : QString("which cannot run"));
}

}  // namespace

ExportChoices::ExportChoices(const Document& document, QFormLayout& form)
    : QObject(&form),
      document_(&document),
      form_(&form),
      node_(new Chooser),
      values_(new Chooser),
      format_(new Chooser),
      lossless_(new QCheckBox("Lossless")),
      quality_(new QSpinBox) {
    node_->setObjectName("stage");
    node_->addItem("Final result: " + nodeTitle(document, document.lastNode()));
    if (document.selected() != document.lastNode()) {
        node_->addItem("Selected: " + nodeTitle(document, document.selected()));
    }
    values_->setObjectName("values");
    values_->addItems({"Exact values", "As shown: the viewer's 8-bit picture of all of it, at 1:1"});
    format_->setObjectName("format");
    format_->setToolTip("The formats that can hold this type and shape");
    quality_->setObjectName("quality");
    quality_->setRange(1, 100);
    quality_->setValue(95);
    lossless_->setObjectName("lossless");
    lossless_->setChecked(true);
    form.addRow(makeLabel("Export", Tone::Muted), node_);
    form.addRow(makeLabel("Values", Tone::Muted), values_);
    form.addRow(makeLabel("Format", Tone::Muted), format_);
    form.addRow(QString(), lossless_);
    form.addRow(makeLabel("Quality", Tone::Muted), quality_);

    connect(node_, &QComboBox::activated, this, &ExportChoices::listFormats);
    connect(values_, &QComboBox::activated, this, &ExportChoices::listFormats);
    connect(lossless_, &QCheckBox::toggled, this, &ExportChoices::showQuality);
    connect(format_, &QComboBox::activated, this, [this] {
        showQuality();
        onChange();
    });
    listFormats();
}

int ExportChoices::node() const {
    return node_->currentIndex() == 0 ? document_->lastNode() : document_->selected();
}

Pipeline ExportChoices::pipeline() const {
    return document_->pipelineTo(node());
}

ExportOptions ExportChoices::options() const {
    return {.asShown = isAsShown(), .quality = isLossy() ? std::optional(quality_->value()) : std::nullopt};
}

std::string ExportChoices::extension() const {
    return "." + formats_.at(format_->currentIndex()).extensions.front();
}

bool ExportChoices::chooseFormatOf(const std::filesystem::path& path) {
    const std::string typed = pathText(path.extension()).mid(1).toLower().toStdString();
    const auto found = std::ranges::find_if(formats_, [&](const WritableFormat& format) {
        return std::ranges::count(format.extensions, typed) > 0;
    });
    if (found != formats_.end()) {
        format_->setCurrentIndex(static_cast<int>(found - formats_.begin()));
        showQuality();
    }
    return found != formats_.end();
}

void ExportChoices::listFormats() {
    const TensorDesc desc = document_->descAt(node()).value_or(TensorDesc());
    formats_ = formatsFor(isAsShown() ? shownDesc(desc, document_->view()) : desc);
    QStringList titles;
    for (const WritableFormat& format : formats_) {
        titles.append(textOf(format.name + " (." + format.extensions.front() +
                             (format.fidelity == Fidelity::Lossy ? "), lossy" : ")")));
    }
    format_->offer(titles, 0);
    if (!chooseFormatOf("a.png")) {
        chooseFormatOf("a.npy");
    }
    onChange();
}

bool ExportChoices::isAsShown() const {
    return values_->currentIndex() == 1;
}

Fidelity ExportChoices::fidelity() const {
    return formats_.at(format_->currentIndex()).fidelity;
}

bool ExportChoices::isLossy() const {
    return fidelity() == Fidelity::Lossy ||
           (fidelity() == Fidelity::LossyOnRequest && !lossless_->isChecked());
}

void ExportChoices::showQuality() {
    form_->setRowVisible(lossless_, fidelity() == Fidelity::LossyOnRequest);
    form_->setRowVisible(quality_, isLossy());
}

}  // namespace tl::ui
