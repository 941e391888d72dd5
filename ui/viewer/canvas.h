#pragma once

#include <QWidget>

#include "ui/evaluation/inspection_results.h"

namespace tl::ui {

class Document;
class Picture;
class PictureTools;
struct Placement;

/// Shows a layer, or two on either side of a line. It moves the document's view request, so canvases are
/// linked.
class Canvas : public QWidget {
public:
    /// The leading canvas gives the camera its size; another one must be as large.
    enum class Role { Leading, Following };

    /// Called for a right click, with its place on the screen.
    std::function<void(const QPoint&)> onMenu;

    Canvas(Document& document, PictureTools& tools, Role role);

    /// With a second layer, a line that can be dragged wipes between the two.
    void setLayers(const Picture* first, const Picture* second = nullptr);
    /// Marks where the cursor is in a linked canvas.
    void setEchoesCursor(bool echoes);

    void fit();
    /// About the centre, in the screen's pixels per element.
    void setZoom(double zoom);
    void zoomBy(double factor);
    /// Nothing while there is no picture.
    std::optional<double> zoom() const;
    void clearRegion();
    /// Centres an element, close enough to read it.
    void goTo(const Dims& element);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::optional<Mosaic> mosaic() const;
    /// These four need a mosaic.
    Placement placement() const;
    QPointF toMosaic(const QPointF& position) const;
    /// Puts a point of the mosaic at a place in the widget.
    void pin(const QPointF& point, const QPointF& position, double zoom);
    void extendRegion(const QPointF& position);

    void zoomAbout(const QPointF& position, double zoom);
    void setCursorAt(const std::optional<QPointF>& position);
    bool isOnWipeLine(const QPointF& position) const;
    void paintWipe(QPainter& painter) const;
    void paintEcho(QPainter& painter) const;

    Document* document_;
    PictureTools* tools_;
    Role role_;
    const Picture* first_ = nullptr;
    const Picture* second_ = nullptr;
    /// As a share of the width.
    double wipe_ = 0.5;
    bool isWiping_ = false;
    bool echoesCursor_ = false;
    /// The point of the mosaic that is being dragged, or the corner where a region began.
    std::optional<QPointF> grabbed_;
    std::optional<Dims> regionStart_;
    QPointF pressedAt_;
    /// The right button is down, and has not moved far enough to mark a region.
    bool mayOpenMenu_ = false;
};

}  // namespace tl::ui
