#include "ui/parameters/curve_editor.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "ui/document/document.h"
#include "ui/widgets/figures.h"
#include "ui/widgets/histogram_plot.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

constexpr double kGrabRadius = 9;
/// Points keep this far apart, so that their x always rises.
constexpr double kLeastGap = 0.01;

double toThousandths(double value) {
    return std::round(value * 1000) / 1000;
}

}  // namespace

CurveEditor::CurveEditor() {
    setObjectName("curve editor");
    setFixedHeight(132);
    setMouseTracking(true);
    setContextMenuPolicy(Qt::PreventContextMenu);
}

void CurveEditor::setCurve(const std::optional<CurvePlot>& curve) {
    curve_ = curve;
    update();
}

void CurveEditor::setInputHistogram(const Histogram* histogram) {
    inputHistogram_.clear();
    if (histogram) {
        const Histogram all = merged(*histogram);
        const double top = plotHeightFor(all);
        for (const std::int64_t count : all.channels.front()) {
            inputHistogram_.push_back(std::min(1.0, static_cast<double>(count) / top));
        }
    }
    update();
}

void CurveEditor::setPoints(const std::optional<Binding>& binding, const FieldState& state) {
    binding_ = binding;
    points_.clear();
    if (const auto* array = state.as<Asset>(); array != nullptr && array->numbers) {
        const std::vector<double>& values = array->numbers->values;
        for (std::size_t i = 0; i + 1 < values.size(); i += 2) {
            points_.append({values[i], values[i + 1]});
        }
    }
    setToolTip(binding ? "Drag a point, click to add one, right-click to remove one"
                       : "The curve, over the histogram of this step's input");
    update();
}

QRectF CurveEditor::plot() const {
    return QRectF(rect()).adjusted(7, 7, -7, -7);
}

QPointF CurveEditor::toScreen(const QPointF& point) const {
    return plot().bottomLeft() + QPointF(point.x() * plot().width(), -point.y() * plot().height());
}

QPointF CurveEditor::fromScreen(const QPointF& position) const {
    const QPointF offset = position - plot().bottomLeft();
    return {toThousandths(std::clamp(offset.x() / plot().width(), 0.0, 1.0)),
            toThousandths(std::clamp(-offset.y() / plot().height(), 0.0, 1.0))};
}

std::optional<int> CurveEditor::pointNear(const QPointF& position) const {
    std::optional<int> nearest;
    double least = kGrabRadius;
    for (int i = 0; i < points_.size(); ++i) {
        if (const double distance = QLineF(toScreen(points_[i]), position).length(); distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

std::optional<int> CurveEditor::insertPoint(const QPointF& point) {
    if (std::ranges::any_of(points_,
                            [&](const QPointF& p) { return std::abs(p.x() - point.x()) < kLeastGap; })) {
        return std::nullopt;
    }
    const auto index = std::ranges::count_if(points_, [&](const QPointF& p) { return p.x() < point.x(); });
    QList<QPointF> points = points_;
    points.insert(index, point);
    commit(points);
    return static_cast<int>(index);
}

void CurveEditor::commit(const QList<QPointF>& points) const {
    NumberArray rows{{points.size(), 2}};
    for (const QPointF& point : points) {
        rows.values.insert(rows.values.end(), {point.x(), point.y()});
    }
    // The edit comes back through `setPoints`, which replaces the binding.
    Binding(*binding_).set(Asset::of(std::move(rows)));
}

void CurveEditor::mousePressEvent(QMouseEvent* event) {
    if (!binding_) {
        return;
    }
    const std::optional<int> near = pointNear(event->position());
    if (event->button() == Qt::LeftButton) {
        draggedIn_ = binding_->document;
        draggedIn_->beginDrag();
        dragged_ = near ? near : insertPoint(fromScreen(event->position()));
        update();
    } else if (near && !dragged_ && points_.size() > 2) {
        QList<QPointF> points = points_;
        points.remove(*near);
        commit(points);
    }
}

void CurveEditor::mouseMoveEvent(QMouseEvent* event) {
    if (!binding_) {
        unsetCursor();
        return;
    }
    setCursor(dragged_ || pointNear(event->position()) ? Qt::SizeAllCursor : Qt::CrossCursor);
    if (!dragged_ || *dragged_ >= points_.size()) {
        return;
    }
    const int index = *dragged_;
    const double low = index > 0 ? points_[index - 1].x() + kLeastGap : 0;
    const double high = index + 1 < points_.size() ? points_[index + 1].x() - kLeastGap : 1;
    const QPointF target = fromScreen(event->position());
    QList<QPointF> points = points_;
    points[index] = {low <= high ? toThousandths(std::clamp(target.x(), low, high)) : points[index].x(),
                     target.y()};
    commit(points);
}

void CurveEditor::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        endDrag();
    }
}

void CurveEditor::hideEvent(QHideEvent* /*event*/) {
    endDrag();
}

void CurveEditor::endDrag() {
    if (draggedIn_ != nullptr) {
        std::exchange(draggedIn_, nullptr)->endDrag();
        dragged_.reset();
        update();
    }
}

void CurveEditor::paintInputHistogram(QPainter& painter) const {
    painter.setPen(colors().fieldEdge);
    painter.setBrush(colors().field);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
    QPolygonF outline{toScreen({0, 0})};
    for (std::size_t bin = 0; bin < inputHistogram_.size(); ++bin) {
        outline << toScreen({static_cast<double>(bin) / (Histogram::kBins - 1), 0.85 * inputHistogram_[bin]});
    }
    painter.setPen(Qt::NoPen);
    painter.setBrush(withOpacity(colors().faint, 0.45F));
    painter.drawPolygon(outline << toScreen({1, 0}));
    painter.setPen(QPen(colors().hover, 1, Qt::DashLine));
    painter.drawLine(toScreen({0, 0}), toScreen({1, 1}));
}

void CurveEditor::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    paintInputHistogram(painter);
    for (std::size_t i = 0; curve_ && i < curve_->lines.size(); ++i) {
        const std::vector<double>& heights = curve_->lines[i];
        QPolygonF line;
        for (const double height : heights) {
            line << toScreen(
                {static_cast<double>(line.size()) / std::max(1.0, static_cast<double>(heights.size()) - 1),
                 std::clamp(height, 0.0, 1.0)});
        }
        painter.setPen(QPen(curve_->lines.size() == 3 ? colors().channels.at(i) : colors().accent, 1.8));
        painter.drawPolyline(line);
    }
    for (int i = 0; i < points_.size(); ++i) {
        painter.setPen(QPen(colors().accent, 1.5));
        painter.setBrush(dragged_ == i ? colors().accent : QColor(Qt::white));
        painter.drawEllipse(toScreen(points_[i]), 4.5, 4.5);
    }
    if (dragged_ && *dragged_ < points_.size()) {
        const QPointF point = points_[*dragged_];
        painter.setFont(smallFont());
        painter.setPen(colors().muted);
        drawFigures(painter, QRectF(plot().topLeft(), QSizeF(plot().width(), 14)), Qt::AlignLeft,
                    QString("%1 → %2").arg(point.x(), 0, 'f', 3).arg(point.y(), 0, 'f', 3));
    }
}

}  // namespace tl::ui
