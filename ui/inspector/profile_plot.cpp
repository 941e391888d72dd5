#include "ui/inspector/profile_plot.h"

#include <QMouseEvent>
#include <QPainter>
#include <QPainterPath>
#include <cmath>

#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {

ProfilePlot::ProfilePlot() {
    setObjectName("profile");
    setFixedHeight(130);
    setFont(smallFont());
    setMouseTracking(true);
    setToolTip("The pixels along the line, from its ring on. A is solid, and B dashed");
}

void ProfilePlot::setProfiles(std::shared_ptr<const LineProfile> a, std::shared_ptr<const LineProfile> b,
                              bool areCurrent) {
    const bool isSameLine = a && b && a->line == b->line;
    sides_ = {std::move(a), isSameLine ? std::move(b) : nullptr};
    areCurrent_ = areCurrent;
    update();
}

Interval ProfilePlot::valueRange() const {
    Interval range{HUGE_VAL, -HUGE_VAL};
    for (const std::shared_ptr<const LineProfile>& side : sides_) {
        for (const std::vector<double>& values :
             side ? std::span(side->channels) : std::span<const std::vector<double>>()) {
            for (const double value : values) {
                range = std::isfinite(value)
                            ? Interval{std::min(range.low, value), std::max(range.high, value)}
                            : range;
            }
        }
    }
    return range.low <= range.high ? range : Interval();
}

QString ProfilePlot::caption(const Interval& range) const {
    const std::size_t count = sides_[0]->channels[0].size();
    if (!hovered_ || *hovered_ >= count) {
        return QString("%1, from %2 to %3")
            .arg(countOf(static_cast<std::int64_t>(count), "pixel"), formatNumber(range.low, 5),
                 formatNumber(range.high, 5));
    }
    QString text = QString("%1:").arg(*hovered_);
    for (std::size_t side = 0; side < sides_.size() && sides_.at(side); ++side) {
        text += sides_[1] ? QString("  ") + QString("AB").at(static_cast<qsizetype>(side)) : QString();
        std::ranges::for_each(sides_.at(side)->channels, [&](const std::vector<double>& values) {
            text += " " + formatNumber(values[*hovered_], 5);
        });
    }
    return text;
}

QPainterPath ProfilePlot::pathOf(const std::vector<double>& values, const Interval& range) const {
    QPainterPath path;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const double share = range.width() > 0 ? (values[i] - range.low) / range.width() : 0.5;
        const QPointF point(plot().left() + plot().width() * static_cast<double>(i) /
                                                std::max(1.0, static_cast<double>(values.size()) - 1),
                            plot().bottom() - share * plot().height());
        // A value that is not finite leaves a gap.
        if (std::isfinite(values[i])) {
            i > 0 && std::isfinite(values[i - 1]) ? path.lineTo(point) : path.moveTo(point);
        }
    }
    return path;
}

void ProfilePlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colors().well);
    painter.drawRoundedRect(rect(), 5, 5);
    if (!sides_[0]) {
        return;
    }
    const Interval range = valueRange();
    painter.setPen(colors().muted);
    painter.drawText(rect().adjusted(7, 3, 0, 0), Qt::AlignTop,
                     fontMetrics().elidedText(caption(range), Qt::ElideRight, width() - 12));
    painter.setOpacity(areCurrent_ ? 1 : 0.4);
    for (std::size_t side = 0; side < sides_.size() && sides_.at(side); ++side) {
        const std::vector<std::vector<double>>& channels = sides_.at(side)->channels;
        for (std::size_t c = 0; c < channels.size(); ++c) {
            // A line of width 1 is drawn many times faster than a wider one.
            painter.strokePath(pathOf(channels[c], range),
                               QPen(channels.size() > 1 ? colors().channels.at(c) : colors().sides.at(side),
                                    1, side == 0 ? Qt::SolidLine : Qt::DashLine));
        }
    }
}

void ProfilePlot::mouseMoveEvent(QMouseEvent* event) {
    const double share = std::clamp((event->position().x() - plot().left()) / plot().width(), 0.0, 1.0);
    hovered_ = sides_[0] ? std::optional<std::size_t>(
                               std::llround(share * static_cast<double>(sides_[0]->channels[0].size() - 1)))
                         : std::nullopt;
    update();
}

void ProfilePlot::leaveEvent(QEvent* /*event*/) {
    hovered_.reset();
    update();
}

}  // namespace tl::ui
