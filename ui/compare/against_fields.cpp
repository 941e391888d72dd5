#include "ui/compare/against_fields.h"

#include <QFormLayout>

#include "ui/evaluation/comparison_target.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

QLineEdit* addTextRow(QFormLayout& form, const QString& label, const QString& hint, const QString& text) {
    auto* edit = new QLineEdit(text);
    edit->setObjectName(label.toLower());
    edit->setAccessibleName(label);
    edit->setPlaceholderText(hint);
    form.addRow(makeLabel(label, Tone::Muted), edit);
    return edit;
}

QString boundText(const std::optional<double>& bound) {
    return bound ? formatNumber(*bound, 12) : QString();
}

std::optional<double> boundIn(const QLineEdit& edit) {
    const std::optional<double> bound = parseNumber(edit.text());
    if (!edit.text().trimmed().isEmpty() && !(bound >= 0)) {
        throw UserError(edit.accessibleName().toStdString() + " must be a number of 0 or more");
    }
    return bound;
}

}  // namespace

AgainstFields::AgainstFields(const ComparisonTarget& target, QFormLayout& form)
    : QObject(&form),
      initial_(target.requestedOptions()),
      layout_(addTextRow(form, "Layout", "as stored or guessed, or such as nchw",
                         initial_.layout ? textOf(initial_.layout->name()) : "")),
      raw_(addTextRow(form, "Raw", "without a header: dtype=f16 shape=1,3,224,224",
                      initial_.raw ? textOf(initial_.raw->text()) : "")),
      absolute_(addTextRow(form, "Absolute tolerance", "each value's own bound",
                           boundText(target.tolerance().absolute))),
      relative_(addTextRow(form, "Relative tolerance", "by the coarser type",
                           boundText(target.tolerance().relative))) {
    raw_->setToolTip("It also takes offset, row_stride, byte_order, format and frame");
}

InputOptions AgainstFields::options() const {
    const std::string layout = layout_->text().trimmed().toLower().toStdString();
    const std::string raw = raw_->text().trimmed().toStdString();
    InputOptions chosen = initial_;
    chosen.layout = layout.empty() ? std::nullopt : std::optional(Layout::parse(layout));
    chosen.raw = raw.empty() ? std::nullopt : std::optional(RawOptions::parse(raw));
    return chosen;
}

ToleranceOverride AgainstFields::tolerance() const {
    return {boundIn(*absolute_), boundIn(*relative_)};
}

}  // namespace tl::ui
