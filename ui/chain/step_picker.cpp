#include "ui/chain/step_picker.h"

#include <QApplication>
#include <QKeyEvent>
#include <QListWidget>
#include <QPainter>
#include <QScreen>
#include <QStyledItemDelegate>
#include <QVBoxLayout>

#include "ui/document/document.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

constexpr int kHelpRole = Qt::UserRole;
constexpr int kOperationRole = Qt::UserRole + 1;

/// A title and the operation's name, over one line of help.
class EntryDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
        return {100, 46};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        if (option.state.testAnyFlags(QStyle::State_Selected | QStyle::State_MouseOver)) {
            painter->setPen(Qt::NoPen);
            painter->setBrush(option.state.testFlag(QStyle::State_Selected) ? colors().tint
                                                                            : colors().control);
            painter->drawRoundedRect(option.rect, 5, 5);
        }
        const QRect room = option.rect.adjusted(9, 6, -9, -6);
        painter->setFont(headingFont());
        painter->setPen(colors().text);
        painter->drawText(room, Qt::AlignTop, index.data().toString());
        painter->setFont(smallFont());
        painter->setPen(colors().muted);
        painter->drawText(room, Qt::AlignTop | Qt::AlignRight, index.data(kOperationRole).toString());
        painter->drawText(room, Qt::AlignBottom,
                          painter->fontMetrics().elidedText(index.data(kHelpRole).toString(), Qt::ElideRight,
                                                            room.width()));
        painter->restore();
    }
};

}  // namespace

std::optional<int> StepPicker::Entry::rankFor(const QStringList& words) const {
    const QString name = start ? textOf(start->name) : textOf(operation->name);
    int rank = 0;
    for (const QString& word : words) {
        const std::array matches{
            name.compare(word, Qt::CaseInsensitive) == 0, title.startsWith(word, Qt::CaseInsensitive),
            (title + " " + name).contains(word, Qt::CaseInsensitive),
            keywords.contains(word, Qt::CaseInsensitive), help.contains(word, Qt::CaseInsensitive)};
        const auto* best = std::ranges::find(matches, true);
        if (best == matches.end()) {
            return std::nullopt;
        }
        rank += static_cast<int>(best - matches.begin());
    }
    return rank;
}

StepPicker::StepPicker(Document& document, QWidget* parent)
    : QFrame(parent, Qt::Popup),
      document_(&document),
      query_(new QLineEdit),
      list_(new QListWidget),
      nothing_(makeLabel("No step matches. Try a word such as blur, gamma or convert.", Tone::Muted)) {
    setObjectName("step picker");
    setProperty("role", "notice");
    setAttribute(Qt::WA_DeleteOnClose);
    query_->setPlaceholderText("Search steps, presets and everyday words");
    query_->addAction(iconNamed("search"), QLineEdit::LeadingPosition);
    query_->installEventFilter(this);
    list_->setItemDelegate(new EntryDelegate(this));
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setMouseTracking(true);
    list_->setStyleSheet("QListWidget { background: transparent; border: none; }");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(8, 8, 8, 8);
    column->addWidget(query_);
    column->addWidget(nothing_, 0, Qt::AlignHCenter);
    column->addWidget(list_);

    connect(query_, &QLineEdit::textChanged, this, &StepPicker::search);
    connect(query_, &QLineEdit::returnPressed, this, &StepPicker::addCurrent);
    connect(list_, &QListWidget::itemClicked, this, &StepPicker::addCurrent);
    collectEntries();
    search({});
}

void StepPicker::collectEntries() {
    for (const Operation* operation : allOperations()) {
        const QString title = textOf(operation->title);
        const QString family = title + " " + textOf(operation->name);
        entries_.push_back({operation, nullptr, title, textOf(operation->help), textOf(operation->keywords)});
        for (const Preset& recipe : operation->recipes) {
            entries_.push_back({operation, &recipe, textOf(recipe.name), textOf(recipe.help), family});
        }
        for (const Preset& preset : operation->presets) {
            entries_.push_back({operation, &preset, title + ": " + choiceTitle(preset.name),
                                textOf(preset.help), family, false});
        }
    }
    std::ranges::stable_partition(entries_, [](const Entry& entry) { return entry.start == nullptr; });
}

void StepPicker::popUpBelow(const QWidget& anchor) {
    const QRect room = anchor.screen()->availableGeometry();
    resize(560, std::min(520, room.height()));
    const QPoint corner = anchor.mapToGlobal(QPoint(0, anchor.height() + 4));
    move(std::max(room.left(), std::min(corner.x(), room.right() - width())),
         std::max(room.top(), std::min(corner.y(), room.bottom() - height())));
    show();
    query_->setFocus();
}

void StepPicker::search(const QString& text) {
    const QStringList words = text.split(' ', Qt::SkipEmptyParts);
    found_.clear();
    for (const Entry& entry : entries_) {
        if (words.isEmpty() ? entry.isListed : entry.rankFor(words).has_value()) {
            found_.push_back(&entry);
        }
    }
    std::ranges::stable_sort(found_, {}, [&](const Entry* entry) { return entry->rankFor(words); });
    list_->clear();
    for (const Entry* entry : found_) {
        auto* item = new QListWidgetItem(entry->title);
        item->setData(kHelpRole, entry->help);
        item->setData(kOperationRole, textOf(entry->operation->name));
        item->setToolTip(plainTip(entry->help));
        list_->addItem(item);
    }
    list_->setCurrentRow(0);
    nothing_->setVisible(found_.empty());
}

void StepPicker::addCurrent() {
    if (list_->currentRow() >= 0) {
        const Entry& entry = *found_[list_->currentRow()];
        close();
        document_->addStep(*entry.operation, entry.start);
    }
}

bool StepPicker::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() != QEvent::KeyPress) {
        return false;
    }
    const int key = static_cast<QKeyEvent*>(event)->key();
    const bool movesInList =
        key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown;
    if (movesInList) {
        QApplication::sendEvent(list_, event);
    }
    return movesInList;
}

}  // namespace tl::ui
