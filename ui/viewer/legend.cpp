#include "ui/viewer/legend.h"

#include <QPainter>

#include "core/ops/view/difference_map.h"
#include "ui/evaluation/comparison_runner.h"
#include "ui/evaluation/evaluation.h"
#include "ui/widgets/figures.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

constexpr double kBarWidth = 120;
constexpr double kGap = 18;

QColor colorOf(const std::array<std::uint8_t, 3>& rgb) {
    return {rgb[0], rgb[1], rgb[2]};
}

/// The range of every channel on show, where they have the same.
std::optional<Interval> commonRange(const View& view) {
    const std::int64_t first = view.mosaic.cell(0, 0)->firstChannel;
    const bool showsOthers = view.mosaic.cellOf({view.mosaic.cell(0, 0)->image, first + 1}).has_value();
    const std::span shown =
        std::span(view.ranges).subspan(first, showsOthers ? view.mosaic.desc().colorChannels() : 1);
    const bool areEqual = std::ranges::adjacent_find(shown, std::not_equal_to()) == shown.end();
    return areEqual ? std::optional(shown.front()) : std::nullopt;
}

QStringList caveatsOf(const Frame& frame, const RegionStatistics* figures) {
    QStringList caveats;
    const Mosaic& mosaic = frame.view.mosaic;
    if (mosaic.colorChannels() == 3 && mosaic.desc().colorChannels() > 3) {
        caveats.append(QString("showing channels 0 to 2 of %1").arg(mosaic.desc().size.c));
    }
    if (frame.view.exposure != 0 || frame.view.gamma != 1) {
        caveats.append(QString("shown with exposure %1 and gamma %2")
                           .arg(formatNumber(frame.view.exposure, 3), formatNumber(frame.view.gamma, 3)));
    }
    const std::optional<Interval> range = commonRange(frame.view);
    const bool followsValues = frame.settings.range == RangeMode::Default ||
                               frame.settings.range == RangeMode::Automatic ||
                               frame.settings.range == RangeMode::PerChannel;
    if (figures != nullptr && range && !followsValues &&
        (figures->whole.min < range->low || figures->whole.max > range->high)) {
        caveats.append(QString("display clips: values run from %1 to %2")
                           .arg(formatNumber(figures->whole.min, 4), formatNumber(figures->whole.max, 4)));
    }
    return caveats;
}

}  // namespace

Legend::Legend(const Evaluation& side, const ComparisonRunner& comparisons)
    : side_(&side), comparisons_(&comparisons) {
    setFixedHeight(26);
    setToolTip("The values shown as black and as white");
    connect(&side, &Evaluation::frameChanged, this, qOverload<>(&QWidget::update));
    connect(&side, &Evaluation::figuresChanged, this, qOverload<>(&QWidget::update));
    connect(&comparisons, &ComparisonRunner::changed, this, qOverload<>(&QWidget::update));
    connect(&comparisons.comparisonTarget().side(), &Evaluation::frameChanged, this,
            qOverload<>(&QWidget::update));
}

void Legend::setShowsDifference(bool shows) {
    showsDifference_ = shows;
    update();
}

double Legend::write(QPainter& painter, double left, const QString& text) const {
    drawFigures(painter, QRectF(left, 0, 0, height()), Qt::AlignLeft, text);
    return left + figuresWidth(painter.fontMetrics(), text);
}

double Legend::paintGradient(QPainter& painter, const QGradientStops& stops, double left) const {
    QLinearGradient gradient(left + 8, 0, left + 8 + kBarWidth, 0);
    gradient.setStops(stops);
    painter.setPen(colors().hover);
    painter.setBrush(gradient);
    painter.drawRoundedRect(QRectF(std::round(left) + 8.5, height() / 2.0 - 4.5, kBarWidth, 9), 2, 2);
    painter.setPen(colors().muted);
    return left + kBarWidth + 16;
}

double Legend::paintColorBar(QPainter& painter, const Frame& frame, double left) const {
    const std::optional<Interval> range = commonRange(frame.view);
    const Palette palette =
        paletteOf(frame.view.mosaic.colorChannels() == 1 ? frame.view.colormap : Colormap::Gray);
    QGradientStops stops;
    for (int entry = 0; entry < 256; entry += 15) {
        stops.append({entry / 255.0, colorOf(palette.at(entry))});
    }
    left = paintGradient(painter, stops,
                         write(painter, left, range ? formatNumber(range->low, 4) : "channel's smallest"));
    return write(painter, left, range ? formatNumber(range->high, 4) : "largest") + kGap;
}

double Legend::paintDifferenceScale(QPainter& painter, const Frame& map) const {
    const QString scale = formatNumber(map.view.ranges.front().high, 3);
    QGradientStops stops;
    for (const double share : {-1.0, -0.06, 0.0, 0.06, 1.0}) {
        stops.append({(share + 1) / 2, colorOf(differenceColor(share))});
    }
    const double left =
        write(painter, paintGradient(painter, stops, write(painter, 0, "−" + scale)), "+" + scale);
    return write(painter, left + kGap, "Black is equal. The ring marks the worst; W goes there.");
}

double Legend::paintNonFinite(QPainter& painter, const Statistics& whole, double left) const {
    const auto swatch = [&](const std::array<std::uint8_t, 3>& rgb) {
        painter.fillRect(QRectF(std::round(left), height() / 2.0 - 4, 8, 8), colorOf(rgb));
        left += 11;
    };
    painter.setPen(colors().text);
    if (whole.nans > 0) {
        swatch(kNanColor);
        left = write(painter, left + 2, formatCount(whole.nans) + " NaN") + 12;
    }
    if (whole.infinities > 0) {
        swatch(kNegativeInfinityColor);
        swatch(kPositiveInfinityColor);
        left = write(painter, left + 2, formatCount(whole.infinities) + " infinite (−, +)") + 12;
    }
    if (whole.nans + whole.infinities > 0) {
        painter.setPen(colors().muted);
        left = write(painter, left, "N jumps to the next") + kGap;
    }
    return left;
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
    const std::shared_ptr<const Frame> frame = showsDifference_ ? comparisons_->map() : side_->frame();
    if (!frame) {
        return;
    }
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(smallFont());
    painter.setPen(colors().muted);
    if (showsDifference_) {
        paintDifferenceScale(painter, *frame);
        return;
    }
    const std::shared_ptr<const Frame> other = comparisons_->comparisonTarget().side().frame();
    const bool hasTwoRanges = other && other->view.ranges != frame->view.ranges;
    double left = paintColorBar(painter, *frame, hasTwoRanges ? write(painter, 0, "A:  ") : 0);
    if (hasTwoRanges) {
        left = paintColorBar(painter, *other, write(painter, left, "B:  "));
    }
    const std::shared_ptr<const RegionStatistics> figures = side_->figures();
    if (figures) {
        left = paintNonFinite(painter, figures->whole, left);
    }
    const QRect rest = rect().adjusted(static_cast<int>(left), 0, 0, 0);
    painter.setPen(colors().warning);
    painter.drawText(
        rest, Qt::AlignRight | Qt::AlignVCenter,
        painter.fontMetrics().elidedText(capitalized(caveatsOf(*frame, figures.get()).join("; ")),
                                         Qt::ElideRight, rest.width()));
}

}  // namespace tl::ui
