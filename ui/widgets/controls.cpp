#include "ui/widgets/controls.h"

#include <QAbstractItemView>
#include <QDialog>
#include <QFormLayout>
#include <QKeyEvent>
#include <QPushButton>
#include <QStylePainter>
#include <QStyledItemDelegate>
#include <QToolButton>

#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

void dress(QLabel& label, Tone tone) {
    constexpr std::array kRoles{"plain", "heading", "muted", "warning", "error"};
    label.setTextFormat(Qt::PlainText);
    label.setProperty("role", kRoles.at(static_cast<std::size_t>(tone)));
}

/// Lets a long path wrap, which would otherwise be cut off at the label's edge.
QString withBreaks(const QString& text) {
    constexpr int kLongestWord = 28;
    constexpr QChar kZeroWidthSpace(0x200B);
    QString result;
    int run = 0;
    for (const QChar character : text) {
        run = character.isSpace() || character == '/' ? 0 : run + 1;
        if (run > kLongestWord && !character.isLowSurrogate()) {
            result += kZeroWidthSpace;
            run = 1;
        }
        result += character;
    }
    return result;
}

}  // namespace

QLabel* makeLabel(const QString& text, Tone tone) {
    auto* label = new QLabel;
    dress(*label, tone);
    label->setText(text);
    return label;
}

QToolButton* makeIconButton(const char* icon, const QString& tip, const std::function<void()>& onClick) {
    auto* button = new QToolButton;
    button->setObjectName(icon);
    button->setIcon(iconNamed(icon));
    button->setToolTip(tip);
    button->setAccessibleName(tip);
    button->setProperty("role", "quiet");
    QObject::connect(button, &QToolButton::clicked, button, onClick);
    return button;
}

QPushButton* makeButton(const QString& text, const std::function<void()>& onClick) {
    auto* button = new QPushButton(text);
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, button, onClick);
    return button;
}

QFormLayout* makeDialogForm(QDialog& dialog, const QString& title) {
    dialog.setWindowTitle(title);
    dialog.setAttribute(Qt::WA_DeleteOnClose);
    auto* form = new QFormLayout;
    form->setHorizontalSpacing(14);
    form->setVerticalSpacing(8);
    auto* frame = new QVBoxLayout(&dialog);
    frame->setContentsMargins(16, 16, 16, 16);
    frame->setSizeConstraint(QLayout::SetFixedSize);
    frame->addStrut(620);
    frame->addLayout(form);
    return form;
}

QWidget* makeRule() {
    auto* rule = new QFrame;
    rule->setProperty("role", "rule");
    rule->setFixedHeight(1);
    return rule;
}

QLayout* makeRow(std::initializer_list<QWidget*> widgets, int spacing) {
    auto* row = new QHBoxLayout;
    row->setContentsMargins({});
    row->setSpacing(spacing);
    for (QWidget* widget : widgets) {
        if (widget) {
            row->addWidget(widget);
        } else {
            row->addStretch();
        }
    }
    return row;
}

Message::Message(Tone tone) {
    dress(*this, tone);
    setWordWrap(true);
    setMinimumWidth(1);
    setTextInteractionFlags(Qt::TextSelectableByMouse);
    hide();
}

void Message::say(const QString& text) {
    words_ = text;
    setText(withBreaks(text));
    setVisible(!text.isEmpty());
}

Chooser::Chooser() {
    setFocusPolicy(Qt::StrongFocus);
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(4);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    setMaxVisibleItems(18);
    // The default delegate ignores the style sheet.
    setItemDelegate(new QStyledItemDelegate(this));
}

void Chooser::offer(const QStringList& items, int current) {
    bool isSame = count() == items.size();
    for (int i = 0; isSame && i < count(); ++i) {
        isSame = itemText(i) == items[i];
    }
    if (!isSame) {
        clear();
        addItems(items);
    }
    setCurrentIndex(current);
}

void Chooser::wheelEvent(QWheelEvent* event) {
    if (hasFocus()) {
        QComboBox::wheelEvent(event);
    } else {
        event->ignore();
    }
}

void Chooser::paintEvent(QPaintEvent* /*event*/) {
    QStylePainter painter(this);
    QStyleOptionComboBox option;
    initStyleOption(&option);
    painter.drawComplexControl(QStyle::CC_ComboBox, option);
    QRect room = rect().adjusted(10, 0, -24, 0);
    if (!option.currentIcon.isNull()) {
        option.currentIcon.paint(&painter, {room.left() - 2, 0, 16, height()});
        room.adjust(20, 0, 0, 0);
    }
    const bool hasChoice = currentIndex() >= 0;
    painter.setPen(hasChoice && isEnabled() ? colors().text : colors().muted);
    painter.drawText(room, Qt::AlignVCenter,
                     fontMetrics().elidedText(hasChoice ? currentText() : placeholderText(), Qt::ElideRight,
                                              room.width()));
}

void Chooser::showPopup() {
    view()->setMinimumWidth(std::min(view()->sizeHintForColumn(0) + 28, 640));
    QComboBox::showPopup();
}

NumberEdit::NumberEdit(QString caption) : caption_(std::move(caption)) {
    setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    setTextMargins(caption_.isEmpty() ? 0 : QFontMetrics(smallFont()).horizontalAdvance(caption_) + 4, 0, 0,
                   0);
    connect(this, &QLineEdit::editingFinished, this, &NumberEdit::commitText);
}

void NumberEdit::setValue(std::optional<double> value) {
    if (std::exchange(value_, value) != value || !isModified()) {
        showValue();
    }
}

void NumberEdit::setFallback(std::optional<double> fallback) {
    fallback_ = fallback;
    setPlaceholderText(textFor(fallback));
}

QSize NumberEdit::sizeHint() const {
    return {68, QLineEdit::sizeHint().height()};
}

QSize NumberEdit::minimumSizeHint() const {
    return {40, QLineEdit::minimumSizeHint().height()};
}

QString NumberEdit::textFor(std::optional<double> value) const {
    if (!value) {
        return {};
    }
    const int room = width() - textMargins().left() - 16;
    int digits = 15;
    while (!hasFocus() && digits > 1 &&
           fontMetrics().horizontalAdvance(formatNumber(*value, digits)) > room) {
        --digits;
    }
    return formatNumber(*value, digits);
}

void NumberEdit::showValue() {
    if (const QString shown = textFor(value_); shown != text()) {
        setText(shown);
    }
    setModified(false);
    if (fallback_) {
        setPlaceholderText(textFor(fallback_));
    }
}

void NumberEdit::commitText() {
    if (!isModified()) {
        return;
    }
    setModified(false);
    const QString typed = text().trimmed();
    if (const std::optional<double> value = parseNumber(typed); value || typed.isEmpty()) {
        onCommit(value);
    } else if (onRefusal) {
        onRefusal(QString("“%1” is not a number.").arg(typed));
    }
    showValue();
}

bool NumberEdit::editsText(const QKeyEvent& key) const {
    if (key.matches(QKeySequence::Undo) || key.matches(QKeySequence::Redo) || key.key() == Qt::Key_Escape) {
        return isModified();
    }
    if (key.matches(QKeySequence::Copy) || key.matches(QKeySequence::Cut)) {
        return hasSelectedText();
    }
    if (key.modifiers().testFlag(Qt::ControlModifier)) {
        return key.matches(QKeySequence::SelectAll) || key.matches(QKeySequence::Paste) ||
               key.key() == Qt::Key_Left || key.key() == Qt::Key_Right || key.key() == Qt::Key_Backspace;
    }
    // No number starts with a letter, so those stay the window's until something is typed.
    const bool isLetter = key.key() >= Qt::Key_A && key.key() <= Qt::Key_Z;
    const bool isPaging = key.key() == Qt::Key_PageUp || key.key() == Qt::Key_PageDown;
    return !isPaging && (key.key() < Qt::Key_F1 || key.key() > Qt::Key_F35) && (!isLetter || isModified());
}

bool NumberEdit::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride && !editsText(*static_cast<QKeyEvent*>(event))) {
        // The shortcut must act on the value that is on show.
        if (static_cast<QKeyEvent*>(event)->key() < Qt::Key_Shift ||
            static_cast<QKeyEvent*>(event)->key() >= Qt::Key_F1) {
            commitText();
        }
        return false;
    }
    const bool isHandled = QLineEdit::event(event);
    const bool changesDigits = event->type() == QEvent::FocusIn || event->type() == QEvent::FocusOut ||
                               event->type() == QEvent::Resize;
    if (changesDigits && !isModified()) {
        const bool wasSelected = hasSelectedText();
        showValue();
        if (wasSelected) {
            selectAll();
        }
    }
    return isHandled;
}

void NumberEdit::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down) {
        commitText();
        const double stepped = valueOrFallback().value_or(0) + (event->key() == Qt::Key_Up ? step_ : -step_);
        // Twelve digits shed the error of adding 0.1 in binary.
        onCommit(parseNumber(formatNumber(stepped, 12)));
    } else if (event->key() == Qt::Key_Escape && isModified()) {
        showValue();
    } else {
        QLineEdit::keyPressEvent(event);
    }
}

void NumberEdit::paintEvent(QPaintEvent* event) {
    QLineEdit::paintEvent(event);
    QPainter painter(this);
    painter.setFont(smallFont());
    painter.setPen(colors().muted);
    painter.drawText(rect().adjusted(7, 0, 0, 0), Qt::AlignVCenter, caption_);
}

}  // namespace tl::ui
