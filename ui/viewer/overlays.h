#pragma once

#include "ui/evaluation/inspection_results.h"

class QPainter;

namespace tl::ui {

/// Paints what goes under and over a mosaic's picture, in a widget's coordinates.
class Overlays {
public:
    Overlays(QPainter& painter, const Mosaic& mosaic, const Viewport& viewport, double pixelRatio);

    /// A picture that was rendered for another viewport is moved and scaled into place.
    void picture(const Frame& frame) const;
    void checkerboard() const;
    void grid() const;
    void values(const Frame& frame) const;
    void cellLabels() const;
    /// In each cell that shows any of it.
    void outline(const Region& region, const QColor& color) const;
    void ring(const Dims& element) const;

private:
    QRectF boxOf(const Mosaic::Cell& cell, const Region& region) const;
    void valuesOf(const Patch& patch, const QImage& picture) const;

    QPainter* painter_;
    const Mosaic* mosaic_;
    Viewport viewport_;
    double pixelRatio_;
    /// The widget's pixels per element.
    double scale_;
    std::vector<VisibleCell> cells_;
};

/// White text on a dark rounded patch, which reads over any picture.
void drawPill(QPainter& painter, const QPointF& topLeft, const QString& text, const QColor& dot = {});
QSizeF pillSize(const QFont& font, const QString& text, bool hasDot);

}  // namespace tl::ui
