#pragma once

#include <QBasicTimer>
#include <QWidget>

#include "ui/document/findings.h"

namespace tl::ui {

class Document;
class Side;

/// One side's picture of the selected stage. It moves the document's gaze, so canvases of equal size on
/// one document are linked.
class Canvas : public QWidget {
public:
    Canvas(Document& document, Side& side);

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
    void timerEvent(QTimerEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::optional<Mosaic> mosaic() const;
    /// These three need a mosaic.
    QPointF toMosaic(const QPointF& position) const;
    /// Puts a point of the mosaic at a place in the widget.
    void pin(const QPointF& point, const QPointF& position, double zoom);
    void extendRegion(const QPointF& position);

    void zoomAbout(const QPointF& position, double zoom);
    void setCursorAt(const std::optional<QPointF>& position);
    void takeFrame();
    QString waitingText() const;
    void paintFrame(QPainter& painter, const Frame& frame) const;

    Document* document_;
    Side* side_;

    /// A picture outlasts its relevance by a moment only, so that a quick change does not flicker.
    std::shared_ptr<const Frame> shown_;
    QBasicTimer patience_;
    bool isOverdue_ = false;

    /// The point of the mosaic that is being dragged, or the corner where a region began.
    std::optional<QPointF> grabbed_;
    std::optional<Dims> regionStart_;
    QPointF pressedAt_;
};

}  // namespace tl::ui
