#pragma once

#include <QWidget>

class QLabel;
class QPushButton;

namespace tl::ui {

class ComparisonRunner;
class Document;
class FigureTable;
class Message;
class VerdictKey;

/// The inspector's figures for the selected node's A against its B.
class DifferencePanel : public QWidget {
public:
    DifferencePanel(Document& document, const ComparisonRunner& comparisons);

private:
    void refresh();
    QString explanation() const;

    Document* document_;
    const ComparisonRunner* comparisons_;
    QLabel* alone_;
    VerdictKey* verdict_;
    FigureTable* figures_;
    Message* explanation_;
    QPushButton* goToFirst_;
    QPushButton* why_;
};

}  // namespace tl::ui
