#include "ui/chain/chain_panel.h"

#include <QKeyEvent>
#include <QScrollBar>
#include <QTimer>
#include <QVBoxLayout>

#include "ui/chain/card.h"
#include "ui/chain/wiring_lines.h"
#include "ui/document/document.h"
#include "ui/evaluation/comparison_runner.h"
#include "ui/evaluation/evaluation.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/verdict_key.h"

namespace tl::ui {
namespace {

constexpr int kSpacing = 7;
/// A long chain gets and loses its cards a few at a time, so that the window keeps answering.
constexpr std::size_t kCardsAtOnce = 8;

}  // namespace

ChainPanel::ChainPanel(Document& document, const Evaluation& side, const ComparisonRunner& comparisons)
    : document_(&document),
      side_(&side),
      comparisons_(&comparisons),
      lines_(new WiringLines([this](int node) {
          return cards_.at(std::min<std::size_t>(node, cards_.size() - 1))->pos() +
                 QPoint(0, Card::kHeaderHeight / 2);
      })),
      column_(new QVBoxLayout),
      hint_(makeLabel("Add a step to process this input.", Tone::Muted)),
      ghost_(new QLabel),
      marker_(new QWidget) {
    setObjectName("chain");
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumWidth(320);
    setFocusPolicy(Qt::StrongFocus);
    setWidget(lines_);
    widget()->setLayout(column_);
    widget()->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    column_->setSpacing(kSpacing);
    hint_->setAlignment(Qt::AlignCenter);
    hint_->setMargin(12);
    column_->addWidget(hint_);
    column_->addStretch(1);
    auto* key = new VerdictKey;
    key->setVerdicts({Verdict::Identical, Verdict::WithinTolerance, Verdict::Different});
    key->setToolTip("Each step on A against B, run alone on the same input");
    column_->addWidget(key);
    key->hide();
    connect(&comparisons.comparisonTarget(), &ComparisonTarget::changed, key,
            [this, key] { key->setVisible(comparisons_->comparisonTarget().origin().has_value()); });
    connect(&comparisons, &ComparisonRunner::changed, this, &ChainPanel::refresh);
    marker_->setAutoFillBackground(true);
    marker_->setBackgroundRole(QPalette::Highlight);
    for (QWidget* floating : {static_cast<QWidget*>(ghost_), marker_}) {
        floating->setParent(widget());
        floating->hide();
    }

    connect(&document, &Document::snapshotChanged, this, &ChainPanel::refresh);
    // A side announces a new report after every change of the steps and the selection, too.
    connect(&side, &Evaluation::reportChanged, this, &ChainPanel::refresh);
    connect(&document, &Document::selectionChanged, this,
            [this] { QTimer::singleShot(30, this, &ChainPanel::revealSelection); });
    connect(&document, &Document::dragChanged, this, [this] {
        // During a drag, neither the scroll bar nor a shorter column may move the slider.
        const Qt::ScrollBarPolicy asItIs =
            verticalScrollBar()->isVisible() ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAlwaysOff;
        setVerticalScrollBarPolicy(document_->isDragging() ? asItIs : Qt::ScrollBarAsNeeded);
        widget()->setMinimumHeight(document_->isDragging() ? widget()->height() : 0);
        refresh();
    });
    moreCards_.setInterval(10);
    moreCards_.callOnTimeout(this, [this] { refreshCards(true); });
    fewerCards_.setInterval(5);
    fewerCards_.callOnTimeout(this, &ChainPanel::deleteSomeCards);
    refresh();
}

void ChainPanel::setStepActions(const QList<QAction*>& stepActions) {
    stepActions_ = stepActions;
    for (std::size_t node = 1; node < cards_.size(); ++node) {
        cards_[node]->addActions(stepActions);
    }
}

void ChainPanel::refresh() {
    // In a long chain, an editor is made on a turn of its own too.
    constexpr int kLongChain = 64;
    refreshCards(document_->lastNode() < kLongChain);
}

void ChainPanel::refreshCards(bool opensEditor) {
    while (std::ssize(cards_) > document_->lastNode() + 1) {
        column_->removeWidget(retired_.emplace_back(cards_.back()));
        cards_.pop_back();
        retired_.back()->retire();
        fewerCards_.start();
    }
    // While the timer is adding cards, a report that came in the same turn would double the wait.
    const std::size_t more = moreCards_.isActive() && !opensEditor ? 0 : kCardsAtOnce;
    const std::size_t wanted = std::min<std::size_t>(document_->lastNode() + 1, cards_.size() + more);
    while (cards_.size() < wanted) {
        const int node = static_cast<int>(cards_.size());
        column_->insertWidget(node, cards_.emplace_back(makeCard(node)));
    }
    for (Card* card : cards_) {
        card->refresh(opensEditor);
    }
    if (std::ssize(cards_) <= document_->lastNode() || std::ranges::any_of(cards_, &Card::awaitsEditor)) {
        moreCards_.start();
    } else if (moreCards_.isActive()) {
        moreCards_.stop();
        QTimer::singleShot(30, this, &ChainPanel::revealSelection);
    }
    hint_->setVisible(cards_.size() == 1);
    lines_->present(document_->steps(), document_->selected());
    if (const QMargins margins(10 + lines_->marginWidth(), 2, 10, 10);
        margins != column_->contentsMargins()) {
        column_->setContentsMargins(margins);
    }
}

void ChainPanel::deleteSomeCards() {
    for (std::size_t i = 0; i < kCardsAtOnce && !retired_.empty(); ++i) {
        retired_.back()->deleteLater();
        retired_.pop_back();
    }
    if (retired_.empty()) {
        fewerCards_.stop();
    }
}

Card* ChainPanel::makeCard(int node) {
    auto* card = new Card(*document_, *side_, *comparisons_, node);
    if (node > 0) {
        card->onDrag = [this, node](const QPoint& onScreen) { drag(node, onScreen); };
        card->onDrop = [this, node](const QPoint& onScreen) { drop(node, onScreen); };
        card->setContextMenuPolicy(Qt::ActionsContextMenu);
        card->addActions(stepActions_);
    }
    return card;
}

void ChainPanel::revealSelection() {
    const Card* card = cards_.at(std::min<std::size_t>(document_->selected(), cards_.size() - 1));
    ensureVisible(0, card->geometry().bottom(), 0, kSpacing);
    ensureVisible(0, card->y(), 0, kSpacing);
}

int ChainPanel::gapAt(int y) const {
    const auto above =
        std::ranges::count_if(cards_, [y](const Card* c) { return c->geometry().center().y() < y; });
    return std::max(1, static_cast<int>(above));
}

void ChainPanel::drag(int node, const QPoint& onScreen) {
    Card* card = cards_.at(node);
    if (ghost_->isHidden()) {
        ghost_->setPixmap(card->grab({0, 0, card->width(), Card::kHeaderHeight}));
        ghost_->resize(card->width(), Card::kHeaderHeight);
    }
    const int y = widget()->mapFromGlobal(onScreen).y();
    ghost_->move(card->x() + 8, y - Card::kHeaderHeight / 2);
    marker_->setGeometry(card->x(), cards_.at(gapAt(y) - 1)->geometry().bottom() + 3, card->width(), 3);
    for (QWidget* floating : {static_cast<QWidget*>(ghost_), marker_}) {
        floating->show();
        floating->raise();
    }
    ensureVisible(0, y, 0, Card::kHeaderHeight / 2);
}

void ChainPanel::drop(int node, const QPoint& onScreen) {
    ghost_->hide();
    marker_->hide();
    const int gap = gapAt(widget()->mapFromGlobal(onScreen).y());
    document_->moveStep(node, gap > node ? gap - 1 : gap);
}

void ChainPanel::keyPressEvent(QKeyEvent* event) {
    if (hasFocus() && (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down)) {
        document_->select(document_->selected() + (event->key() == Qt::Key_Up ? -1 : 1));
    } else {
        QScrollArea::keyPressEvent(event);
    }
}

}  // namespace tl::ui
