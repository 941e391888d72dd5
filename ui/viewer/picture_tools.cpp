#include "ui/viewer/picture_tools.h"

#include <QPainter>
#include <QPainterPath>
#include <numeric>

#include "core/base/errors.h"
#include "core/pipeline/taken_results.h"
#include "ui/document/document.h"
#include "ui/document/handles.h"
#include "ui/evaluation/evaluation.h"
#include "ui/parameters/field.h"
#include "ui/parameters/wiring_editor.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

QPolygonF outlineOf(const Placement& placement, const Corners& corners) {
    QPolygonF outline;
    for (const Point& corner : corners) {
        outline << placement.inWidget(*placement.mosaic.cell(0, 0), corner);
    }
    return outline;
}

/// Reads over any picture.
void stroke(QPainter& painter, const QPainterPath& path) {
    painter.strokePath(path, QPen(QColor(0, 0, 0, 150), 3.5));
    painter.strokePath(path, QPen(colors().accent, 1.5));
}

/// From the mean of each colour under the eyedropper.
Value pickedValue(Picking picking, DType type, const std::vector<double>& means) {
    const auto rounded = [](double value) { return parseNumber(formatNumber(value, 5)).value_or(value); };
    const double mean = std::reduce(means.begin(), means.end()) / static_cast<double>(means.size());
    if (!std::isfinite(mean)) {
        throw UserError("The values there are not finite.");
    }
    if (picking == Picking::Level) {
        return isFloat(type) ? rounded(mean) : std::round(mean);
    }
    if (std::ranges::min(means) <= 0) {
        throw UserError("That place is too dark in one of its colours to be made gray.");
    }
    std::vector<double> gains(means.size());
    std::ranges::transform(means, gains.begin(),
                           [&](double color) { return rounded(means[means.size() / 2] / color); });
    return gains;
}

}  // namespace

Point Placement::inCell(const Mosaic::Cell& cell, const QPointF& position) const {
    const QPointF point = (position - inWidget(cell, {})) * pixelRatio / viewport.zoom;
    return {point.x(), point.y()};
}

QPointF Placement::inWidget(const Mosaic::Cell& cell, const Point& point) const {
    return QPointF(static_cast<double>(cell.left) + point.x + 0.5 - viewport.left,
                   static_cast<double>(cell.top) + point.y + 0.5 - viewport.top) *
           viewport.zoom / pixelRatio;
}

std::optional<Dims> Placement::elementAt(const QPointF& position) const {
    const Point point = inCell({}, position);
    return mosaic.elementAt(point.x + 0.5, point.y + 0.5);
}

std::optional<PictureTools::Grab> PictureTools::grabAt(const Placement& placement,
                                                       const QPointF& position) const {
    constexpr double kReach = 16;
    const std::optional<Corners> corners =
        document_->tool().kind == PictureTool::Kind::Handles ? handlesOf(*document_) : std::nullopt;
    if (!corners) {
        return std::nullopt;
    }
    const QPolygonF outline = outlineOf(placement, *corners);
    const auto distanceOf = [&](const QPointF& corner) { return QLineF(corner, position).length(); };
    const auto nearest = std::ranges::min_element(outline, {}, distanceOf);
    const Point start = placement.inCell(*placement.mosaic.cell(0, 0), position);
    if (distanceOf(*nearest) <= kReach) {
        return Grab{*corners, nearest - outline.begin(), start};
    }
    return outline.containsPoint(position, Qt::OddEvenFill)
               ? std::optional(Grab{*corners, std::nullopt, start})
               : std::nullopt;
}

bool PictureTools::press(const Placement& placement, const QPointF& position,
                         Qt::KeyboardModifiers modifiers) {
    const PictureTool::Kind kind = document_->tool().kind;
    const std::optional<Dims> element = placement.elementAt(position);
    if (kind == PictureTool::Kind::Line || modifiers.testFlag(Qt::ControlModifier)) {
        lineStart_ = element;
        return element.has_value();
    }
    if (kind == PictureTool::Kind::Eyedropper && element) {
        pick(*element);
        return true;
    }
    grab_ = grabAt(placement, position);
    if (grab_) {
        document_->beginDrag();
    }
    return grab_.has_value();
}

bool PictureTools::move(const Placement& placement, const QPointF& position) {
    if (grab_ && document_->tool().kind == PictureTool::Kind::Handles) {
        const Point now = placement.inCell(*placement.mosaic.cell(0, 0), position);
        moveHandles(*document_, grab_->corners, grab_->corner,
                    {now.x - grab_->start.x, now.y - grab_->start.y});
    } else if (const std::optional<Mosaic::Cell> cell =
                   lineStart_ ? placement.mosaic.cellOf(*lineStart_) : std::nullopt) {
        const Point end = placement.inCell(*cell, position);
        const Dims& size = placement.mosaic.desc().size;
        ViewRequest viewRequest = document_->viewRequest();
        viewRequest.line = {
            *lineStart_,
            {lineStart_->n, lineStart_->c, std::clamp<std::int64_t>(std::llround(end.y), 0, size.h - 1),
             std::clamp<std::int64_t>(std::llround(end.x), 0, size.w - 1)}};
        document_->setViewRequest(viewRequest);
    }
    return grab_ || lineStart_;
}

void PictureTools::release() {
    if (std::exchange(grab_, std::nullopt)) {
        document_->endDrag();
    }
    if (std::exchange(lineStart_, std::nullopt) && document_->tool().kind == PictureTool::Kind::Line) {
        document_->setTool({});
    }
}

Qt::CursorShape PictureTools::cursorAt(const Placement& placement, const QPointF& position) const {
    const std::optional<Grab> grab = grabAt(placement, position);
    if (!grab) {
        return Qt::CrossCursor;
    }
    return grab->corner ? Qt::PointingHandCursor : Qt::SizeAllCursor;
}

void PictureTools::pick(const Dims& element) {
    const int node = document_->shown();
    if (!side_->isCurrent(node) || !side_->node(node)->result.tensor) {
        return;
    }
    const PictureTool tool = document_->tool();
    side_->ask(
        this,
        [tensor = side_->node(node)->result.tensor, element, picking = tool.parameter->picking](
            Engine& engine, Inspector& /*inspector*/) {
            // The mean of 3×3 pixels is steadier than one.
            const TensorDesc& desc = tensor->desc();
            const Dims first{element.n, 0, std::max<std::int64_t>(element.h - 1, 0),
                             std::max<std::int64_t>(element.w - 1, 0)};
            const Dims end{element.n + 1, desc.colorChannels(), std::min(element.h + 2, desc.size.h),
                           std::min(element.w + 2, desc.size.w)};
            const Tensor patch = engine.device().read(*tensor, {first, end - first}).tensor;
            std::vector<double> means(end.c);
            for (std::int64_t i = 0; i < patch.desc().elementCount(); ++i) {
                means[patch.desc().positionOf(i).c] +=
                    patch.at(i) / static_cast<double>(patch.desc().size.h * patch.desc().size.w);
            }
            return pickedValue(picking, desc.dtype, means);
        },
        [this, tool, step = document_->selected()](const Value& value) {
            if (document_->tool() != tool || document_->selected() != step) {
                return;
            }
            document_->setTool({});
            Binding{document_, step, tool.parameter,
                    [this](const QString& refusal) {
                        if (!refusal.isEmpty()) {
                            emit document_->refused(refusal);
                        }
                    }}
                .set(value);
        },
        [this](const QString& message) { emit document_->refused(message); });
}

void PictureTools::paint(QPainter& painter, const Placement& placement) const {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    const std::optional<PixelLine>& line = document_->viewRequest().line;
    if (const std::optional<Mosaic::Cell> cell = line && placement.mosaic.desc().whole().contains(line->to)
                                                     ? placement.mosaic.cellOf(line->from)
                                                     : std::nullopt) {
        const auto placeOf = [&](const Dims& pixel) {
            return placement.inWidget(*cell, {static_cast<double>(pixel.w), static_cast<double>(pixel.h)});
        };
        QPainterPath path(placeOf(line->to));
        path.lineTo(placeOf(line->from));
        path.addEllipse(placeOf(line->from), 3, 3);
        stroke(painter, path);
    }
    if (const std::optional<Corners> corners =
            document_->tool().kind == PictureTool::Kind::Handles ? handlesOf(*document_) : std::nullopt) {
        const QPolygonF outline = outlineOf(placement, *corners);
        QPainterPath inside;
        inside.addPolygon(outline);
        inside.closeSubpath();
        QPainterPath outside = inside;
        outside.addRect(painter.window());
        painter.fillPath(outside, withOpacity(colors().well, 0.55F));
        stroke(painter, inside);
        painter.setPen(QPen(colors().accent, 2));
        painter.setBrush(Qt::white);
        std::ranges::for_each(outline, [&](const QPointF& corner) { painter.drawEllipse(corner, 6, 6); });
    }
    painter.restore();
}

QString PictureTools::hint() const {
    const PictureTool& tool = document_->tool();
    switch (tool.kind) {
    case PictureTool::Kind::Handles: return "The step's input. Drag the corners; Esc shows the result";
    case PictureTool::Kind::Line: return "Drag a line across the picture";
    case PictureTool::Kind::Eyedropper:
        return "The step's input. Click " +
               (tool.parameter->picking == Picking::Neutral
                    ? QString("something gray")
                    : "where to take " + textOf(tool.parameter->label).toLower() + " from");
    case PictureTool::Kind::None: break;
    }
    const int node = document_->shown();
    if (!document_->shownLayer().empty()) {
        return textOf(prefixOf(document_->steps(), node) + "/" + document_->shownLayer());
    }
    if (node == document_->selected()) {
        return {};
    }
    return node == 0 ? QString("Pinned: the input")
                     : QString("Pinned: %1. %2").arg(node).arg(titleOfStep(*document_, node));
}

}  // namespace tl::ui
