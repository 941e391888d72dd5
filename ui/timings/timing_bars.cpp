#include "ui/timings/timing_bars.h"

#include <QHelpEvent>
#include <QPainter>
#include <QSet>
#include <QToolTip>
#include <cmath>

#include "core/measure/benchmark.h"
#include "ui/widgets/figures.h"
#include "ui/widgets/repaint.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

constexpr int kAxisHeight = 20;
constexpr int kHeadingHeight = 16;
constexpr double kMargin = 12;
constexpr double kGutter = 16;
constexpr double kLeastPlotWidth = 200;

QString msText(const Bar& bar) {
    return bar.ms ? formatMs(*bar.ms) + " ms" : QString();
}

QString spreadText(const Bar& bar) {
    return bar.spread ? QString("%1 to %2").arg(formatMs(bar.spread->low), formatMs(bar.spread->high))
                      : QString();
}

}  // namespace

QString rateText(const Throughput& throughput, double copyRate) {
    if (throughput.isArithmeticBound) {
        return formatNumber(throughput.gflopsPerSecond, 3) + " GFLOP/s";
    }
    QString rate = formatNumber(throughput.gbPerSecond, 3) + " GB/s";
    if (copyRate <= 0) {
        return rate;
    }
    // The copy is too large for any cache. A step can beat it only with data that fits in one.
    constexpr double kPastCopy = 110;
    const double share = std::round(100 * throughput.gbPerSecond / copyRate);
    return rate + (share > kPastCopy ? QString(" · in the cache") : QString(" · %1% of copy").arg(share));
}

TimingBars::TimingBars() {
    setObjectName("timing bars");
    setFont(smallFont());
}

void TimingBars::setBars(const QStringList& rowNames, const std::vector<Series>& series) {
    rowNames_ = rowNames;
    series_ = series;
    // The axis always spans these, so that it rarely moves while a slider does.
    Interval span{0.2, 20};
    for (const Series& device : series) {
        for (const Bar& bar : device.bars) {
            if (bar.ms > 0) {
                span = {std::min(span.low, *bar.ms / 1.5),
                        std::max(span.high, bar.spread ? bar.spread->high : *bar.ms)};
            }
        }
    }
    decades_ = {std::max(-3.0, std::floor(std::log10(span.low))), std::ceil(std::log10(span.high))};
    setMinimumHeight(static_cast<int>(rowNames.size()) * rowHeight() + headingHeight() + kAxisHeight);
    updateUnhurriedly(*this);
}

int TimingBars::headingHeight() const {
    return isPaired() ? kHeadingHeight : 0;
}

int TimingBars::lineHeight() const {
    return series_.size() > 1 && !isPaired() ? 16 : 18;
}

int TimingBars::rowHeight() const {
    return series_.size() > 1 && !isPaired() ? static_cast<int>(series_.size()) * lineHeight() + 6
                                             : lineHeight();
}

TimingBars::Columns TimingBars::columns() const {
    const QFontMetricsF metrics(font());
    double names = 0;
    // Measuring text is slow, and a long chain repeats its names and schedules.
    for (const QString& name : QSet(rowNames_.begin(), rowNames_.end())) {
        names = std::max(names, metrics.horizontalAdvance(name));
    }
    double rates = figuresWidth(metrics, "00.00 GB/s · 100% of copy");
    double schedules = 0;
    QSet<QString> measured;
    for (const Series& device : series_) {
        for (const Bar& bar : device.bars) {
            rates = std::max(rates, figuresWidth(metrics, bar.rate));
            if (!measured.contains(bar.schedule)) {
                measured.insert(bar.schedule);
                schedules = std::max(schedules, metrics.horizontalAdvance(bar.schedule));
            }
        }
    }
    Columns at{.plot = kMargin + names + kGutter};
    const double times = figuresWidth(metrics, "00.000 ms");
    if (isPaired()) {
        // B's rate takes the schedule's place.
        const bool showsBoth =
            width() - kMargin - at.plot - 2 * (times + rates) - 4 * kGutter > kLeastPlotWidth;
        at.schedule = width() - kMargin - (showsBoth ? rates : -kGutter);
        at.rate = at.schedule - kGutter - rates;
        at.ms = at.rate - kGutter - 2 * times - kGutter / 2;
        return at;
    }
    const double spare = width() - kMargin - at.plot - times - rates - 2 * kGutter - kLeastPlotWidth;
    const bool showsSchedules = schedules > 0 && spare > schedules + kGutter;
    at.schedule = width() - kMargin - (showsSchedules ? schedules : -kGutter);
    at.rate = at.schedule - kGutter - rates;
    at.ms = at.rate - kGutter - times;
    return at;
}

double TimingBars::xOf(double ms, const Columns& at) const {
    const double share = ms > 0 ? std::max(0.0, (std::log10(ms) - decades_.low) / decades_.width()) : 0;
    return at.plot + share * (at.ms - kGutter - at.plot);
}

void TimingBars::paintAxis(QPainter& painter, const Columns& at) const {
    const double bottom = static_cast<double>(rowNames_.size()) * rowHeight();
    double taken = 0;
    for (int decade = static_cast<int>(decades_.low); decade <= decades_.high; ++decade) {
        const double ms = std::pow(10, decade);
        const double x = std::round(xOf(ms, at)) + 0.5;
        painter.setPen(colors().border);
        painter.drawLine(QLineF(x, 0, x, bottom + 2));
        const QString text = ms < 1000 ? formatNumber(ms) + " ms" : formatNumber(ms / 1000) + " s";
        const double half = painter.fontMetrics().horizontalAdvance(text) / 2.0;
        if (x - half > taken + 6) {
            painter.setPen(colors().muted);
            painter.drawText(QRectF(x - 50, bottom + 2, 100, kAxisHeight - 2), Qt::AlignCenter, text);
            taken = x + half;
        }
    }
    if (isPaired()) {
        const double times = (at.rate - kGutter - at.ms) / 2;
        const std::array rights{at.ms + times, at.ms + 2 * times, at.schedule - kGutter,
                                2 * at.schedule - kGutter - at.rate};
        for (std::size_t column = 0; column < rights.size(); ++column) {
            painter.setPen(colors().sides.at(column % 2));
            painter.drawText(QRectF(0, -kHeadingHeight, rights.at(column), kHeadingHeight),
                             Qt::AlignRight | Qt::AlignVCenter,
                             std::array{"A", "B", "Rate of A", "Rate of B"}.at(column));
        }
    }
}

void TimingBars::paintBar(QPainter& painter, const Columns& at, const Bar& bar, double top,
                          const QColor& color) const {
    const auto cell = [&](double left, double right) {
        return QRectF(left, top, right - left, lineHeight());
    };
    const double middle = top + lineHeight() / 2.0;
    double end = at.plot;
    if (bar.ms) {
        end = std::max(at.plot + 3, xOf(*bar.ms, at));
        painter.setPen(Qt::NoPen);
        painter.setBrush(bar.isFaint ? withOpacity(color, 0.4F) : color);
        painter.drawRoundedRect(QRectF(at.plot, middle - 4, end - at.plot, 8), 2, 2);
    }
    if (bar.spread) {
        end = std::max(end, xOf(bar.spread->high, at));
        painter.setPen(QPen(colors().text, 1.5));
        painter.drawLine(QLineF(xOf(bar.spread->low, at), middle, end, middle));
    }
    const QString note = bar.note.isEmpty() ? spreadText(bar) : bar.note;
    const QRectF noteBox = cell(end + 6, at.ms + 4);
    painter.setPen(colors().muted);
    if (painter.fontMetrics().horizontalAdvance(note) <= noteBox.width() || !bar.ms) {
        painter.drawText(noteBox, Qt::AlignVCenter | Qt::TextDontClip, note);
    } else if (bar.isFaint) {
        painter.setPen(colors().text);
        painter.drawText(cell(at.plot, end - 4), Qt::AlignVCenter | Qt::AlignRight, note);
        painter.setPen(colors().muted);
    }
    drawFigures(painter, cell(at.rate, at.schedule - kGutter), Qt::AlignRight, bar.rate);
    painter.drawText(cell(at.schedule, at.schedule + width()), Qt::AlignVCenter, bar.schedule);
    painter.setPen(bar.isFaint ? colors().muted : colors().text);
    drawFigures(painter, cell(at.ms, at.rate - kGutter), Qt::AlignRight, msText(bar));
}

void TimingBars::paintPair(QPainter& painter, const Columns& at, int row) const {
    const double top = row * rowHeight();
    const double times = (at.rate - kGutter - at.ms) / 2;
    double end = at.plot;
    QStringList notes;
    for (int side = 0; side < 2; ++side) {
        const Bar& bar = series_[side].bars.at(row);
        const QColor color = colors().sides.at(side);
        if (bar.ms) {
            const double right = std::max(at.plot + 3, xOf(*bar.ms, at));
            end = std::max(end, right);
            painter.setPen(Qt::NoPen);
            painter.setBrush(bar.isFaint ? withOpacity(color, 0.4F) : color);
            painter.drawRoundedRect(QRectF(at.plot, top + 3 + 7 * side, right - at.plot, 6), 2, 2);
        }
        if (!bar.note.isEmpty()) {
            notes.append(bar.note == series_[1 - side].bars.at(row).note
                             ? bar.note
                             : QString("AB").at(side) + (" " + bar.note));
        }
        painter.setPen(bar.isFaint ? withOpacity(color, 0.7F) : color);
        drawFigures(painter, QRectF(at.ms + side * times, top, times, lineHeight()), Qt::AlignRight,
                    msText(bar));
        const double rateWidth = at.schedule - kGutter - at.rate;
        painter.setPen(withOpacity(color, 0.75F));
        drawFigures(painter, QRectF(side == 0 ? at.rate : at.schedule, top, rateWidth, lineHeight()),
                    Qt::AlignRight, bar.rate);
    }
    notes.removeDuplicates();
    if (notes.isEmpty()) {
        return;
    }
    // A note with no room after the bars lies over their ends, which show through.
    const QFontMetricsF metrics(font());
    const QString note = metrics.elidedText(notes.join(", "), Qt::ElideRight, at.ms - at.plot - 8);
    const double noteWidth = metrics.horizontalAdvance(note) + 8;
    const QRectF box(std::min(end + 2, at.ms - noteWidth), top, noteWidth, lineHeight());
    painter.fillRect(box, withOpacity(colors().panel, 0.7F));
    painter.setPen(box.left() < end ? colors().text : colors().muted);
    painter.drawText(box, Qt::AlignCenter, note);
}

void TimingBars::paintEvent(QPaintEvent* event) {
    if (series_.empty()) {
        return;
    }
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const Columns at = columns();
    painter.translate(0, headingHeight());
    paintAxis(painter, at);
    const int firstRow = std::max(0, event->rect().top() - headingHeight()) / rowHeight();
    for (int row = firstRow; row < rowNames_.size() && row * rowHeight() <= event->rect().bottom(); ++row) {
        double top = row * rowHeight();
        painter.setPen(colors().text);
        painter.drawText(QRectF(kMargin, top, at.plot, lineHeight()), Qt::AlignVCenter, rowNames_[row]);
        if (isPaired()) {
            paintPair(painter, at, row);
            continue;
        }
        for (std::size_t i = 0; i < series_.size(); ++i) {
            paintBar(painter, at, series_[i].bars.at(row), top, colors().sides.at(i % colors().sides.size()));
            top += lineHeight();
        }
    }
}

bool TimingBars::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const int row = std::max(0, help->y() - headingHeight()) / rowHeight();
    QStringList lines;
    for (std::size_t i = 0; row < rowNames_.size() && i < series_.size(); ++i) {
        const Bar& bar = series_[i].bars.at(row);
        lines << rowNames_[row] + " on " + series_[i].name
              << QStringList{msText(bar), spreadText(bar), bar.note}.join("  ").trimmed() << bar.rate
              << (bar.schedule.isEmpty() ? QString() : "Schedule: " + bar.schedule);
    }
    lines.removeAll(QString());
    QToolTip::showText(help->globalPos(), plainTip(lines.join('\n')), this);
    return true;
}

}  // namespace tl::ui
