#pragma once

#include <QWidget>

class QPushButton;

namespace tl::ui {

class Differ;
class Document;
class FigureTable;
class Message;
class VerdictKey;

/// The inspector's figures for the selected stage's A against its B.
class DifferencePanel : public QWidget {
public:
    DifferencePanel(Document& document, const Differ& differ);

private:
    void refresh();
    QString explanation() const;

    Document* document_;
    const Differ* differ_;
    VerdictKey* verdict_;
    FigureTable* figures_;
    Message* explanation_;
    QPushButton* goToFirst_;
    QPushButton* why_;
};

}  // namespace tl::ui
