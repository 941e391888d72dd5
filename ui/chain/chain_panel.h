#pragma once

#include <QScrollArea>
#include <QTimer>

class QLabel;
class QVBoxLayout;

namespace tl::ui {

class Card;
class ComparisonRunner;
class Document;
class Evaluation;
class WiringLines;

/// The cards of the input and the steps, in order.
class ChainPanel : public QScrollArea {
public:
    ChainPanel(Document& document, const Evaluation& side, const ComparisonRunner& comparisons);

    /// The actions that a step's context menu holds.
    void setStepActions(const QList<QAction*>& stepActions);
    QSize sizeHint() const override { return {336, 400}; }

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void refresh();
    void refreshCards(bool opensEditor);
    void deleteSomeCards();
    Card* makeCard(int node);
    void revealSelection();
    /// The node that a card let go at this height would come before.
    int gapAt(int y) const;
    void drag(int node, const QPoint& onScreen);
    void drop(int node, const QPoint& onScreen);

    Document* document_;
    const Evaluation* side_;
    const ComparisonRunner* comparisons_;
    QList<QAction*> stepActions_;
    std::vector<Card*> cards_;
    QTimer moreCards_;
    std::vector<Card*> retired_;
    QTimer fewerCards_;
    WiringLines* lines_;
    QVBoxLayout* column_;
    QLabel* hint_;
    /// The dragged header, and the line where it would land.
    QLabel* ghost_;
    QWidget* marker_;
};

}  // namespace tl::ui
