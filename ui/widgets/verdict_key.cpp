#include "ui/widgets/verdict_key.h"

#include <QPainter>

#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

constexpr int kDotRoom = 14;
constexpr int kGap = 14;

}  // namespace

void drawVerdictDot(QPainter& painter, const QPointF& center, Verdict verdict) {
    const QColor color = colors().verdicts.at(static_cast<std::size_t>(verdict));
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(color, 2));
    // A disc, a ring and a cross, so that colour is not the only sign.
    if (verdict == Verdict::Different) {
        painter.drawLine(center - QPointF(3, 3), center + QPointF(3, 3));
        painter.drawLine(center - QPointF(3, -3), center + QPointF(3, -3));
    } else {
        painter.setBrush(verdict == Verdict::Identical ? QBrush(color) : Qt::NoBrush);
        painter.drawEllipse(center, 3.5, 3.5);
    }
    painter.restore();
}

VerdictKey::VerdictKey() {
    setFont(smallFont());
    setFixedSize(0, 24);
}

void VerdictKey::setVerdicts(const std::vector<Verdict>& verdicts) {
    verdicts_ = verdicts;
    int length = -kGap;
    for (const Verdict verdict : verdicts) {
        length += kDotRoom + fontMetrics().horizontalAdvance(textOf(nameOf(verdict))) + kGap;
    }
    setFixedWidth(std::max(0, length + 2));
    update();
}

void VerdictKey::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setPen(colors().muted);
    int left = 0;
    for (const Verdict verdict : verdicts_) {
        const QString name = textOf(nameOf(verdict));
        drawVerdictDot(painter, QPointF(left + 5, height() / 2.0), verdict);
        painter.drawText(rect().adjusted(left + kDotRoom, 0, 0, 0), Qt::AlignVCenter, name);
        left += kDotRoom + fontMetrics().horizontalAdvance(name) + kGap;
    }
}

}  // namespace tl::ui
