#pragma once

#include <QScrollArea>

class QLabel;

namespace tl::ui {

class Differ;
class Document;
class FigureTable;
class HistogramPlot;
class Message;
class Side;
struct Figures;

/// The stored values under the cursor, and the histogram and statistics of the whole tensor or a region.
class InspectorPanel : public QScrollArea {
public:
    InspectorPanel(Document& document, const Side& side, const Differ& differ);

    /// The cursor's coordinates, for the dock's title.
    QLabel* position() const { return position_; }
    QSize sizeHint() const override { return {296, 400}; }

private:
    void showProbe();
    void showFigures();

    Document* document_;
    const Side* side_;
    const Side* other_;
    QLabel* position_;
    FigureTable* pixel_;
    HistogramPlot* histogram_;
    QLabel* scope_;
    QWidget* clearRegion_;
    FigureTable* statistics_;
    Message* hint_;
    /// Up to four channels get a column each; more get a row each, here.
    FigureTable* perChannel_;
};

}  // namespace tl::ui
