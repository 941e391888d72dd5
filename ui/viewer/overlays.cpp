#include "ui/viewer/overlays.h"

#include <QPainter>

#include "core/tensor/element.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

constexpr double kScaleWithGrid = 12;
constexpr double kPillHeight = 20;
constexpr double kPillPadding = 7;

QPixmap checkerTile() {
    QPixmap tile(16, 16);
    tile.fill(0x9a9a9a);
    QPainter painter(&tile);
    painter.fillRect(0, 0, 8, 8, QColor(0x666666));
    painter.fillRect(8, 8, 8, 8, QColor(0x666666));
    return tile;
}

/// Exact where that fits, else with as many digits as do.
QString valueText(DType type, double value, const QFontMetricsF& metrics, double room) {
    QString text = textOf(formatElement(type, value));
    for (int digits = 6; digits > 1 && isFloat(type) && metrics.horizontalAdvance(text) > room; --digits) {
        text = formatNumber(value, digits);
    }
    return metrics.horizontalAdvance(text) > room ? QString("…") : text;
}

}  // namespace

Overlays::Overlays(QPainter& painter, const Mosaic& mosaic, const Viewport& viewport, double pixelRatio)
    : painter_(&painter),
      mosaic_(&mosaic),
      viewport_(viewport),
      pixelRatio_(pixelRatio),
      scale_(viewport.zoom / pixelRatio),
      cells_(visibleCells(mosaic, viewport)) {}

QRectF Overlays::boxOf(const Mosaic::Cell& cell, const Region& region) const {
    return {(static_cast<double>(cell.left + region.origin.w) - viewport_.left) * scale_,
            (static_cast<double>(cell.top + region.origin.h) - viewport_.top) * scale_,
            static_cast<double>(region.size.w) * scale_, static_cast<double>(region.size.h) * scale_};
}

void Overlays::picture(const Frame& frame) const {
    const Viewport& rendered = frame.view.viewport;
    const QPointF corner((rendered.left - viewport_.left) * scale_, (rendered.top - viewport_.top) * scale_);
    painter_->drawImage(QRectF(corner, QSizeF(frame.image.size()) * (scale_ / rendered.zoom)), frame.image);
}

void Overlays::checkerboard() const {
    if (mosaic_->showsAlpha()) {
        const QBrush tiles(checkerTile());
        for (const VisibleCell& visible : cells_) {
            painter_->fillRect(boxOf(visible.cell, visible.region), tiles);
        }
    }
}

void Overlays::grid() const {
    if (scale_ < kScaleWithGrid) {
        return;
    }
    QList<QLineF> lines;
    for (const VisibleCell& visible : cells_) {
        const QRectF box = boxOf(visible.cell, visible.region);
        for (int i = 1; i < visible.region.size.w; ++i) {
            lines.append({box.left() + i * scale_, box.top(), box.left() + i * scale_, box.bottom()});
        }
        for (int i = 1; i < visible.region.size.h; ++i) {
            lines.append({box.left(), box.top() + i * scale_, box.right(), box.top() + i * scale_});
        }
    }
    painter_->setPen(QPen(QColor(90, 90, 90, 110), 0));
    painter_->drawLines(lines);
}

void Overlays::values(const Frame& frame) const {
    if (frame.view.viewport != viewport_ || scale_ < kZoomWithValues) {
        return;
    }
    QFont font = smallFont();
    font.setPixelSize(std::clamp(static_cast<int>(scale_ / 5), 9, 14));
    painter_->setFont(font);
    for (const Patch& patch : frame.patches) {
        valuesOf(patch, frame.image);
    }
}

void Overlays::valuesOf(const Patch& patch, const QImage& picture) const {
    const TensorDesc& desc = patch.values.desc();
    const Mosaic::Cell cell = *mosaic_->cellOf(patch.region.origin);
    const QFontMetricsF metrics(painter_->font());
    for (std::int64_t i = 0; i < desc.size.h * desc.size.w; ++i) {
        const Dims at{0, 0, i / desc.size.w, i % desc.size.w};
        const QRectF box = boxOf(cell, {patch.region.origin + at, {1, 1, 1, 1}});
        QStringList lines;
        for (std::int64_t c = 0; c < desc.size.c; ++c) {
            lines.append(valueText(desc.dtype, patch.values.at(at + Dims{0, c}), metrics, scale_ - 3));
        }
        const QPoint sample = (box.center() * pixelRatio_).toPoint();
        const QColor ground = picture.pixelColor(std::clamp(sample.x(), 0, picture.width() - 1),
                                                 std::clamp(sample.y(), 0, picture.height() - 1));
        painter_->setPen(ground.alpha() > 128 && qGray(ground.rgb()) > 135 ? Qt::black : Qt::white);
        painter_->drawText(box, Qt::AlignCenter, lines.join('\n'));
    }
}

void Overlays::cellLabels() const {
    const TensorDesc& desc = mosaic_->desc();
    const bool namesChannel = desc.size.c > 1 && mosaic_->colorChannels() == 1 && !mosaic_->showsAlpha();
    const double cellHeight = static_cast<double>(desc.size.h) * scale_;
    const double cellWidth = static_cast<double>(desc.size.w) * scale_;
    QFont font = smallFont();
    font.setPixelSize(cellHeight < 120 ? 10 : 12);
    painter_->setFont(font);
    const auto labelOf = [&](std::int64_t image, std::int64_t channel) {
        QStringList parts;
        if (desc.size.n > 1) {
            parts.append(QString("n %1").arg(image));
        }
        if (namesChannel) {
            parts.append(channelName(desc, channel));
        }
        return parts.join("  ");
    };
    const QString longest = labelOf(desc.size.n - 1, desc.size.c - 1);
    if (longest.isEmpty() || cellHeight < 2 * kPillHeight ||
        painter_->fontMetrics().horizontalAdvance(longest) + 3 * kPillPadding > cellWidth) {
        return;
    }
    const double inset = cellHeight < 120 ? 2 : 6;
    for (const VisibleCell& visible : cells_) {
        const QRectF box = boxOf(visible.cell, visible.region);
        const QPointF corner(std::max(0.0, box.left()) + inset, std::max(0.0, box.top()) + inset);
        if (box.right() - corner.x() > 40 && box.bottom() - corner.y() > kPillHeight) {
            drawPill(*painter_, corner, labelOf(visible.cell.image, visible.cell.firstChannel));
        }
    }
}

void Overlays::outline(const Region& region, const QColor& color) const {
    painter_->setBrush(Qt::NoBrush);
    for (const VisibleCell& visible : cells_) {
        const Dims corner{visible.cell.image, visible.cell.firstChannel, region.origin.h, region.origin.w};
        if (region.contains(corner)) {
            const QRectF box = boxOf(visible.cell, region);
            painter_->setPen(QPen(QColor(0, 0, 0, 150), 4, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
            painter_->drawRect(box);
            painter_->setPen(QPen(color, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
            painter_->drawRect(box);
        }
    }
}

void Overlays::ring(const Dims& element) const {
    if (const std::optional<Mosaic::Cell> cell = mosaic_->cellOf(element)) {
        const double radius = std::max(11.0, 0.85 * scale_);
        painter_->save();
        painter_->setRenderHint(QPainter::Antialiasing);
        painter_->setBrush(Qt::NoBrush);
        painter_->setPen(QPen(Qt::white, 1.5));
        painter_->drawEllipse(boxOf(*cell, {element, {1, 1, 1, 1}}).center(), radius, radius);
        painter_->restore();
    }
}

QSizeF pillSize(const QFont& font, const QString& text, bool hasDot) {
    const QFontMetricsF metrics(font);
    const double height = std::round(metrics.height() * 1.35);
    return {metrics.horizontalAdvance(text) + (hasDot ? 1.4 : 0.8) * height, height};
}

void drawPill(QPainter& painter, const QPointF& topLeft, const QString& text, const QColor& dot) {
    QRectF box(topLeft, pillSize(painter.font(), text, dot.isValid()));
    const double radius = box.height() / 2;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(19, 20, 23, 200));
    painter.drawRoundedRect(box, radius, radius);
    if (dot.isValid()) {
        painter.setBrush(dot);
        painter.drawEllipse(topLeft + QPointF(radius + 1, radius), 4, 4);
        box.setLeft(box.left() + 1.2 * radius);
    }
    painter.setPen(Qt::white);
    painter.drawText(box, Qt::AlignCenter, text);
    painter.restore();
}

}  // namespace tl::ui
