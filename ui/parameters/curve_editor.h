#pragma once

#include "core/ops/computation.h"
#include "core/tensor/summary.h"
#include "ui/parameters/field.h"

namespace tl::ui {

/// A step's transfer curve over the histogram of its input. Where points make the curve, they are dragged,
/// added with a click and removed with the right button.
class CurveEditor : public QWidget {
public:
    CurveEditor();

    void setCurve(const std::optional<CurvePlot>& curve);
    void setInputHistogram(const Histogram* histogram);
    /// No binding means that there are no points to edit.
    void setPoints(const std::optional<Binding>& binding, const FieldState& state);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QRectF plot() const;
    QPointF toScreen(const QPointF& point) const;
    QPointF fromScreen(const QPointF& position) const;
    std::optional<int> pointNear(const QPointF& position) const;
    std::optional<int> insertPoint(const QPointF& point);
    void endDrag();
    void commit(const QList<QPointF>& points) const;
    void paintInputHistogram(QPainter& painter) const;

    std::optional<CurvePlot> curve_;
    /// Heights in 0..1.
    std::vector<double> inputHistogram_;
    std::optional<Binding> binding_;
    QList<QPointF> points_;
    std::optional<int> dragged_;
    /// Set while the button is down, even if the binding goes.
    Document* draggedIn_ = nullptr;
};

}  // namespace tl::ui
