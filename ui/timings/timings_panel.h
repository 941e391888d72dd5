#pragma once

#include <QScrollArea>

class QLabel;

namespace tl::ui {

class ComparisonTarget;
class Document;
class Evaluation;
class TimingBars;

/// The times of the live run, with a bar in each row for each side.
class TimingsPanel : public QScrollArea {
public:
    TimingsPanel(const Document& document, const Evaluation& side, const ComparisonTarget& comparisonTarget);

    /// Compile time and the copy rate, for the dock's title.
    QLabel* aside() const { return aside_; }
    QSize sizeHint() const override { return {600, 182}; }

private:
    void refresh();

    const Document* document_;
    const Evaluation* side_;
    const ComparisonTarget* target_;
    QLabel* aside_;
    TimingBars* bars_;
};

}  // namespace tl::ui
