#pragma once

#include <QScrollArea>

class QLabel;

namespace tl::ui {

class ComparisonRunner;
class Document;
class FigureTable;
class HistogramPlot;
class Message;
class ProfilePlot;
class Evaluation;
struct RegionStatistics;

/// The stored values under the cursor, and the histogram and statistics of the whole tensor or a region.
class InspectorPanel : public QScrollArea {
public:
    InspectorPanel(Document& document, const Evaluation& side, const ComparisonRunner& comparisons);

    /// The cursor's coordinates, for the dock's title.
    QLabel* position() const { return position_; }
    QSize sizeHint() const override { return {296, 400}; }

private:
    void showProbe();
    void showProfile();
    void showFigures();

    Document* document_;
    const Evaluation* side_;
    const Evaluation* other_;
    const ComparisonRunner* comparisons_;
    QLabel* position_;
    FigureTable* pixel_;
    ProfilePlot* profile_;
    HistogramPlot* histogram_;
    QLabel* scope_;
    QWidget* clearRegion_;
    FigureTable* statistics_;
    Message* hint_;
    /// Up to four channels get a column each; more get a row each, here.
    FigureTable* perChannel_;
};

}  // namespace tl::ui
