#pragma once

#include <QWidget>

#include "core/tensor/summary.h"

namespace tl::ui {

/// All channels counted as one.
Histogram merged(const Histogram& histogram);
/// The count at the top of a plot. A few towering bins are cut off, so that they do not flatten the rest.
double plotHeightFor(const Histogram& histogram);

/// A line for each of up to four channels, or one for all, with values along and counts up.
class HistogramPlot : public QWidget {
public:
    HistogramPlot();
    void setHistogram(const Histogram& histogram, const TensorDesc& desc);
    void clear();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    QRectF plot() const;
    QString caption(double top) const;
    void paintAxis(QPainter& painter) const;

    Histogram histogram_;
    TensorDesc desc_;
    std::optional<int> hoveredBin_;
};

}  // namespace tl::ui
