#include "ui/parameters/form.h"

#include <QGridLayout>

#include "ui/widgets/controls.h"

namespace tl::ui {

QGridLayout* makeForm() {
    auto* form = new QGridLayout;
    form->setContentsMargins({});
    form->setHorizontalSpacing(6);
    form->setVerticalSpacing(6);
    form->setColumnStretch(1, 1);
    return form;
}

QLabel* makeFormLabel(const QString& text) {
    QLabel* label = makeLabel(text, Tone::Muted);
    label->setWordWrap(true);
    label->setMinimumHeight(28);
    int width = kFormLabelWidth;
    for (const QString& word : text.split(' ')) {
        width = std::max(width, label->fontMetrics().horizontalAdvance(word) + 2);
    }
    label->setFixedWidth(width);
    return label;
}

}  // namespace tl::ui
