#include "ui/widgets/histogram_plot.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "ui/widgets/figures.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

constexpr int kAxisHeight = 20;
constexpr int kCaptionHeight = 20;
constexpr std::size_t kMostLines = 4;

QColor lineColor(const TensorDesc& desc, std::size_t line, std::size_t lineCount) {
    if (lineCount == 1) {
        return colors().accent;
    }
    const bool isAlpha = desc.hasAlpha() && line + 1 == lineCount;
    return isAlpha || line >= colors().channels.size() ? colors().muted : colors().channels.at(line);
}

}  // namespace

Histogram merged(const Histogram& histogram) {
    Histogram all{histogram.range, {{}}};
    all.channels.resize(1);
    for (const auto& counts : histogram.channels) {
        std::ranges::transform(counts, all.channels.front(), all.channels.front().begin(), std::plus());
    }
    return all;
}

double plotHeightFor(const Histogram& histogram) {
    std::vector<std::int64_t> counts;
    for (const auto& channel : histogram.channels) {
        std::ranges::copy_if(channel, std::back_inserter(counts),
                             [](std::int64_t count) { return count > 0; });
    }
    if (counts.empty()) {
        return 1;
    }
    std::ranges::sort(counts, std::greater());
    return static_cast<double>(std::min(counts.front(), 3 * counts[counts.size() / 40]));
}

HistogramPlot::HistogramPlot() {
    setFixedHeight(150);
    setMouseTracking(true);
}

void HistogramPlot::setHistogram(const Histogram& histogram, const TensorDesc& desc) {
    Histogram shown = histogram.channels.size() > kMostLines ? merged(histogram) : histogram;
    if (shown.range != histogram_.range || shown.channels != histogram_.channels || desc != desc_) {
        histogram_ = std::move(shown);
        desc_ = desc;
        update();
    }
}

void HistogramPlot::clear() {
    setHistogram({}, desc_);
}

QRectF HistogramPlot::plot() const {
    return QRectF(rect()).adjusted(6, kCaptionHeight + 2, -6, -kAxisHeight - 4);
}

QString HistogramPlot::caption(double top) const {
    const Histogram all = merged(histogram_);
    if (!hoveredBin_) {
        return countOf(static_cast<std::int64_t>(top), "value") + " a bin";
    }
    const Interval& range = histogram_.range;
    const double value = range.low + range.width() * (*hoveredBin_ + 0.5) / Histogram::kBins;
    return QString("%1 near %2")
        .arg(formatCount(all.channels.front().at(*hoveredBin_)),
             formatNumber(isFloat(desc_.dtype) ? value : std::round(value), 3));
}

void HistogramPlot::paintAxis(QPainter& painter) const {
    const Interval& range = histogram_.range;
    const std::vector<double> ticks =
        range == Interval{0, 255} ? std::vector<double>{0, 64, 128, 192, 255} : ticksIn(range, 5);
    double taken = -100;
    for (const double tick : ticks) {
        const double x = plot().left() + (tick - range.low) / range.width() * plot().width();
        painter.setPen(colors().fieldEdge);
        painter.drawLine(QLineF(x, plot().top(), x, plot().bottom()));
        const QString text = formatNumber(tick, 6);
        const double length = figuresWidth(painter.fontMetrics(), text);
        const double left = std::clamp(x - length / 2, 0.0, std::max(0.0, width() - length));
        if (left > taken + 8) {
            painter.setPen(colors().muted);
            drawFigures(painter, QRectF(left, height() - kAxisHeight + 2, length, kAxisHeight - 2),
                        Qt::AlignLeft, text);
            taken = left + length;
        }
    }
}

void HistogramPlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(colors().fieldEdge);
    painter.setBrush(colors().field);
    painter.drawRoundedRect(QRectF(0.5, 0.5, width() - 1, height() - kAxisHeight - 1), 5, 5);
    if (histogram_.channels.empty()) {
        return;
    }
    painter.setFont(smallFont());
    paintAxis(painter);

    const QRectF box = plot();
    const double top = plotHeightFor(histogram_);
    painter.setPen(QPen(colors().hover, 1, Qt::DashLine));
    painter.drawLine(box.topLeft(), box.topRight());
    painter.setPen(colors().muted);
    drawFigures(painter, QRectF(box.left() + 1, 2, box.width(), kCaptionHeight), Qt::AlignLeft, caption(top));
    if (desc_.size.c > std::ssize(histogram_.channels)) {
        painter.drawText(QRectF(box.left(), 2, box.width(), kCaptionHeight),
                         Qt::AlignRight | Qt::AlignVCenter, "all channels");
    }

    const auto xOf = [&](int bin) { return box.left() + box.width() * bin / (Histogram::kBins - 1); };
    for (std::size_t line = 0; line < histogram_.channels.size(); ++line) {
        QPolygonF outline;
        for (int bin = 0; bin < Histogram::kBins; ++bin) {
            const double share = std::min(1.0, static_cast<double>(histogram_.channels[line].at(bin)) / top);
            outline << QPointF(xOf(bin), box.bottom() - share * box.height());
        }
        const QColor color = lineColor(desc_, line, histogram_.channels.size());
        painter.setPen(QPen(color, 1));
        painter.drawPolyline(outline);
        painter.setPen(Qt::NoPen);
        painter.setBrush(withOpacity(color, 0.12F));
        painter.drawPolygon(outline << box.bottomRight() << box.bottomLeft());
    }
    if (hoveredBin_) {
        painter.setPen(colors().text);
        painter.drawLine(QLineF(xOf(*hoveredBin_), box.top(), xOf(*hoveredBin_), box.bottom()));
    }
}

void HistogramPlot::mouseMoveEvent(QMouseEvent* event) {
    const double share = std::clamp((event->position().x() - plot().left()) / plot().width(), 0.0, 1.0);
    hoveredBin_ = static_cast<int>(std::lround(share * (Histogram::kBins - 1)));
    update();
}

void HistogramPlot::leaveEvent(QEvent* /*event*/) {
    hoveredBin_.reset();
    update();
}

}  // namespace tl::ui
