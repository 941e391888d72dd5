#pragma once

#include <QObject>
#include <QPointF>

#include "core/ops/geometry/homography.h"
#include "core/ops/view/view.h"

class QPainter;

namespace tl::ui {

class Document;
class Evaluation;

/// Where a canvas shows its mosaic.
struct Placement {
    Mosaic mosaic;
    Viewport viewport;
    double pixelRatio = 1;

    /// Between a place in the widget and a position in a cell's pixels.
    Point inCell(const Mosaic::Cell& cell, const QPointF& position) const;
    QPointF inWidget(const Mosaic::Cell& cell, const Point& point) const;
    std::optional<Dims> elementAt(const QPointF& position) const;
};

/// The handles, the eyedropper and the line of a profile: what they draw, and what the mouse does with them.
class PictureTools : public QObject {
public:
    PictureTools(Document& document, Evaluation& side, QObject* parent)
        : QObject(parent), document_(&document), side_(&side) {}

    /// Whether a tool has taken the press. It then gets the moves, until `release`.
    bool press(const Placement& placement, const QPointF& position, Qt::KeyboardModifiers modifiers);
    bool move(const Placement& placement, const QPointF& position);
    void release();
    Qt::CursorShape cursorAt(const Placement& placement, const QPointF& position) const;

    void paint(QPainter& painter, const Placement& placement) const;
    /// Says which step is on show, where that is not the selected one, and what to do with a tool.
    QString hint() const;

private:
    struct Grab {
        Corners corners;
        /// Nothing for the inside.
        std::optional<std::size_t> corner;
        Point start;
    };

    std::optional<Grab> grabAt(const Placement& placement, const QPointF& position) const;
    void pick(const Dims& element);

    Document* document_;
    Evaluation* side_;
    std::optional<Grab> grab_;
    std::optional<Dims> lineStart_;
};

}  // namespace tl::ui
