#include "ui/widgets/figures.h"

#include <QHash>
#include <QPainter>
#include <QStaticText>
#include <cmath>

namespace tl::ui {

namespace {

double advanceOf(const QFontMetricsF& metrics, QChar character) {
    return metrics.horizontalAdvance(character.isDigit() ? QChar('0') : character);
}

/// Shaping a character takes far longer than drawing it.
const QStaticText& shaped(const QFont& font, QChar character) {
    // Never freed: its fonts must not be released after the application is gone.
    static auto& known = *new QHash<std::pair<QFont, QChar>, QStaticText>;
    QStaticText& text = known[{font, character}];
    if (text.text().isEmpty()) {
        text.setTextFormat(Qt::PlainText);
        text.setText(character);
    }
    return text;
}

}  // namespace

double figuresWidth(const QFontMetricsF& metrics, const QString& text) {
    double width = 0;
    for (const QChar character : text) {
        width += advanceOf(metrics, character);
    }
    return width;
}

void drawFigures(QPainter& painter, const QRectF& box, Qt::Alignment alignment, const QString& text) {
    const QFontMetricsF metrics(painter.font());
    double x = alignment.testFlag(Qt::AlignRight) ? box.right() - figuresWidth(metrics, text) : box.left();
    const double baseline = std::round(box.center().y() + metrics.capHeight() / 2);
    for (const QChar character : text) {
        const double advance = advanceOf(metrics, character);
        painter.drawStaticText(
            QPointF(x + (advance - metrics.horizontalAdvance(character)) / 2, baseline - metrics.ascent()),
            shaped(painter.font(), character));
        x += advance;
    }
}

}  // namespace tl::ui
