#pragma once

#include <QString>

class QFontMetricsF;
class QPainter;
class QRectF;

namespace tl::ui {

/// Draws one line with digits of equal width, centred vertically, so that changing numbers hold still.
/// Qt cannot ask a font for such digits before version 6.7.
void drawFigures(QPainter& painter, const QRectF& box, Qt::Alignment alignment, const QString& text);
double figuresWidth(const QFontMetricsF& metrics, const QString& text);

}  // namespace tl::ui
