#pragma once

#include <QWidget>

namespace tl {
struct Statistics;
}

namespace tl::ui {

class ComparisonRunner;
class Evaluation;
struct Frame;

/// The strip below the picture: a colour bar with its range, and whatever the picture does not show as it is.
class Legend : public QWidget {
public:
    Legend(const Evaluation& side, const ComparisonRunner& comparisons);

    void setShowsDifference(bool shows);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    /// These return where they ended.
    double paintColorBar(QPainter& painter, const Frame& frame, double left) const;
    double paintGradient(QPainter& painter, const QGradientStops& stops, double left) const;
    double paintDifferenceScale(QPainter& painter, const Frame& map) const;
    double paintNonFinite(QPainter& painter, const Statistics& whole, double left) const;
    double write(QPainter& painter, double left, const QString& text) const;

    const Evaluation* side_;
    const ComparisonRunner* comparisons_;
    bool showsDifference_ = false;
};

}  // namespace tl::ui
