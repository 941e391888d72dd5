#include "ui/viewer/canvas.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "ui/document/document.h"
#include "ui/viewer/overlays.h"
#include "ui/viewer/picture.h"
#include "ui/viewer/picture_tools.h"

namespace tl::ui {
namespace {

constexpr double kLargestZoom = 256;
constexpr double kReadingScale = 64;

}  // namespace

Canvas::Canvas(Document& document, PictureTools& tools, Role role)
    : document_(&document), tools_(&tools), role_(role) {
    setObjectName(role == Role::Leading ? "canvas" : "second canvas");
    setAccessibleName("Picture");
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setContextMenuPolicy(Qt::PreventContextMenu);
    setCursor(Qt::CrossCursor);
    setMinimumSize(200, 120);
    connect(&document, &Document::selectionChanged, this, qOverload<>(&QWidget::update));
    connect(&document, &Document::stepsChanged, this, [this] {
        if (!tools_->hint().isEmpty()) {
            update();
        }
    });
    connect(&document, &Document::viewRequestChanged, this, [this, last = ViewRequest()]() mutable {
        const ViewRequest before = std::exchange(last, document_->viewRequest());
        if (before.camera != last.camera || before.region != last.region || before.line != last.line ||
            echoesCursor_) {
            update();
        }
    });
}

void Canvas::setLayers(const Picture* first, const Picture* second) {
    first_ = first;
    second_ = second;
    update();
}

void Canvas::setEchoesCursor(bool echoes) {
    echoesCursor_ = echoes;
}

std::optional<Mosaic> Canvas::mosaic() const {
    std::optional<TensorDesc> desc = document_->shownDesc();
    if (desc && first_ != nullptr && first_->shown()) {
        desc = first_->shown()->view.mosaic.desc();
    }
    return desc ? std::optional(Mosaic(*desc, document_->view())) : std::nullopt;
}

std::optional<double> Canvas::zoom() const {
    const std::optional<Mosaic> shown = mosaic();
    return shown ? std::optional(document_->viewRequest().camera.viewportOn(*shown).zoom) : std::nullopt;
}

Placement Canvas::placement() const {
    return {*mosaic(), document_->viewRequest().camera.viewportOn(*mosaic()), devicePixelRatio()};
}

QPointF Canvas::toMosaic(const QPointF& position) const {
    const Viewport viewport = document_->viewRequest().camera.viewportOn(*mosaic());
    return QPointF(viewport.left, viewport.top) + position * devicePixelRatio() / viewport.zoom;
}

void Canvas::pin(const QPointF& point, const QPointF& position, double zoom) {
    ViewRequest viewRequest = document_->viewRequest();
    viewRequest.camera.isFitted = false;
    viewRequest.camera.zoom = zoom;
    viewRequest.camera.center = point + (QRectF(rect()).center() - position) * devicePixelRatio() / zoom;
    document_->setViewRequest(viewRequest);
}

void Canvas::fit() {
    ViewRequest viewRequest = document_->viewRequest();
    viewRequest.camera.isFitted = true;
    document_->setViewRequest(viewRequest);
}

void Canvas::setZoom(double zoom) {
    zoomAbout(QRectF(rect()).center(), zoom);
}

void Canvas::zoomBy(double factor) {
    setZoom(zoom().value_or(1) * factor);
}

void Canvas::zoomAbout(const QPointF& position, double zoom) {
    if (const std::optional<Mosaic> shown = mosaic()) {
        const QSize size = document_->viewRequest().camera.size;
        const double fitted = Viewport::fitting(*shown, size.width(), size.height()).zoom;
        pin(toMosaic(position), position,
            std::clamp(zoom, std::min(1.0, fitted / 4), std::max(fitted, kLargestZoom * devicePixelRatio())));
    }
}

void Canvas::clearRegion() {
    ViewRequest viewRequest = document_->viewRequest();
    viewRequest.region.reset();
    document_->setViewRequest(viewRequest);
}

void Canvas::goTo(const Dims& element) {
    if (!mosaic() || !mosaic()->desc().whole().contains(element)) {
        return;
    }
    ViewSettings view = document_->view();
    view.image = static_cast<int>(element.n);
    document_->setView(view);
    if (!mosaic()->cellOf(element)) {
        view.channels = ChannelMode::Single;
        view.channel = static_cast<int>(element.c);
        document_->setView(view);
    }
    const Mosaic::Cell cell = *mosaic()->cellOf(element);
    const QPointF point(static_cast<double>(cell.left + element.w) + 0.5,
                        static_cast<double>(cell.top + element.h) + 0.5);
    pin(point, QRectF(rect()).center(), std::max(*zoom(), kReadingScale * devicePixelRatio()));
    setCursorAt(QRectF(rect()).center());
}

void Canvas::setCursorAt(const std::optional<QPointF>& position) {
    ViewRequest viewRequest = document_->viewRequest();
    viewRequest.cursor = position && mosaic() ? std::optional(toMosaic(*position)) : std::nullopt;
    document_->setViewRequest(viewRequest);
}

void Canvas::extendRegion(const QPointF& position) {
    const Mosaic shown = *mosaic();
    const std::optional<Mosaic::Cell> cell = shown.cellOf(*regionStart_);
    if (!cell) {
        return;
    }
    const Dims& size = shown.desc().size;
    const QPointF point = toMosaic(position);
    const auto y = std::clamp<std::int64_t>(static_cast<std::int64_t>(point.y()) - cell->top, 0, size.h - 1);
    const auto x = std::clamp<std::int64_t>(static_cast<std::int64_t>(point.x()) - cell->left, 0, size.w - 1);
    ViewRequest viewRequest = document_->viewRequest();
    viewRequest.region =
        Region{{regionStart_->n, 0, std::min(y, regionStart_->h), std::min(x, regionStart_->w)},
               {1, size.c, std::abs(y - regionStart_->h) + 1, std::abs(x - regionStart_->w) + 1}};
    document_->setViewRequest(viewRequest);
}

bool Canvas::event(QEvent* event) {
    // A move to a screen of another density brings a repaint, but no resize.
    if (role_ == Role::Leading && (event->type() == QEvent::Resize || event->type() == QEvent::Paint)) {
        ViewRequest viewRequest = document_->viewRequest();
        viewRequest.camera.size = size() * devicePixelRatio();
        document_->setViewRequest(viewRequest);
    } else if (event->type() == QEvent::NativeGesture) {
        const auto* pinch = static_cast<QNativeGestureEvent*>(event);
        if (pinch->gestureType() == Qt::ZoomNativeGesture) {
            zoomAbout(pinch->position(), zoom().value_or(1) * (1 + pinch->value()));
        }
    }
    return QWidget::event(event);
}

void Canvas::wheelEvent(QWheelEvent* event) {
    // Three notches double it.
    zoomAbout(event->position(), zoom().value_or(1) * std::exp2(event->angleDelta().y() / 360.0));
    setCursorAt(event->position());
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    const std::optional<Mosaic> shown = mosaic();
    if (!shown) {
        return;
    }
    pressedAt_ = event->position();
    const QPointF point = toMosaic(pressedAt_);
    if (isOnWipeLine(pressedAt_)) {
        isWiping_ = true;
    } else if (event->button() == Qt::RightButton || event->modifiers().testFlag(Qt::ShiftModifier)) {
        regionStart_ = shown->elementAt(point.x(), point.y());
        mayOpenMenu_ = event->button() == Qt::RightButton;
        if (!mayOpenMenu_) {
            clearRegion();
        }
    } else if (event->button() != Qt::LeftButton ||
               !tools_->press(placement(), pressedAt_, event->modifiers())) {
        grabbed_ = point;
    }
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    if (!mosaic()) {
        return;
    }
    mayOpenMenu_ = mayOpenMenu_ && (event->position() - pressedAt_).manhattanLength() <= 4;
    if (mayOpenMenu_ || tools_->move(placement(), event->position())) {
        setCursorAt(event->position());
        return;
    }
    if (isWiping_) {
        wipe_ = std::clamp(event->position().x() / width(), 0.0, 1.0);
        update();
    } else if (regionStart_) {
        extendRegion(event->position());
    } else if (grabbed_ && (!document_->viewRequest().camera.isFitted ||
                            (event->position() - pressedAt_).manhattanLength() > 3)) {
        setCursor(Qt::ClosedHandCursor);
        pin(*grabbed_, event->position(), *zoom());
    } else {
        setCursor(isOnWipeLine(event->position()) ? Qt::SplitHCursor
                                                  : tools_->cursorAt(placement(), event->position()));
    }
    setCursorAt(event->position());
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    tools_->release();
    if (std::exchange(mayOpenMenu_, false)) {
        onMenu(event->globalPosition().toPoint());
    }
    isWiping_ = false;
    grabbed_.reset();
    regionStart_.reset();
    setCursor(Qt::CrossCursor);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (document_->viewRequest().camera.isFitted) {
        zoomAbout(event->position(), 1);
    } else {
        fit();
    }
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    // With Ctrl, arrows step through the chain; they come here only at its ends.
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        QWidget::keyPressEvent(event);
        return;
    }
    QPointF step;
    switch (event->key()) {
    case Qt::Key_Left: step = {1, 0}; break;
    case Qt::Key_Right: step = {-1, 0}; break;
    case Qt::Key_Up: step = {0, 1}; break;
    case Qt::Key_Down: step = {0, -1}; break;
    default: QWidget::keyPressEvent(event); return;
    }
    if (mosaic()) {
        pin(toMosaic({0, 0}), step * 64, *zoom());
    }
}

bool Canvas::isOnWipeLine(const QPointF& position) const {
    return second_ != nullptr && std::abs(position.x() - wipe_ * width()) <= 10;
}

void Canvas::paintWipe(QPainter& painter) const {
    const double x = std::round(wipe_ * width());
    const QRectF left(0, 0, x, height());
    const QRectF right(x, 0, width() - x, height());
    for (const auto& [layer, room] : {std::pair(first_, left), std::pair(second_, right)}) {
        painter.setClipRect(room);
        layer->paint(painter, *this);
        layer->paintLabel(painter, room, layer == first_ ? Qt::AlignRight : Qt::AlignLeft);
    }
    painter.setClipping(false);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(QColor(0, 0, 0, 140), 1));
    painter.setBrush(Qt::white);
    painter.drawRect(QRectF(x - 1.5, -1, 3, height() + 2));
    painter.drawRoundedRect(QRectF(x - 5.5, height() / 2.0 - 18, 11, 36), 5, 5);
}

void Canvas::paintEcho(QPainter& painter) const {
    const ViewRequest& viewRequest = document_->viewRequest();
    if (!viewRequest.cursor || !mosaic() || underMouse()) {
        return;
    }
    const Viewport viewport = viewRequest.camera.viewportOn(*mosaic());
    const QPointF at =
        (*viewRequest.cursor - QPointF(viewport.left, viewport.top)) * viewport.zoom / devicePixelRatio();
    for (const QPen& pen : {QPen(QColor(0, 0, 0, 150), 3), QPen(Qt::white, 1)}) {
        painter.setPen(pen);
        painter.drawLine(at - QPointF(8, 0), at + QPointF(8, 0));
        painter.drawLine(at - QPointF(0, 8), at + QPointF(0, 8));
    }
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (second_) {
        paintWipe(painter);
    } else if (first_) {
        first_->paint(painter, *this);
        first_->paintLabel(painter, rect(), Qt::AlignLeft);
    }
    if (const QString hint = tools_->hint(); role_ == Role::Leading && !hint.isEmpty()) {
        painter.setFont(font());
        drawPill(painter, {(width() - pillSize(font(), hint, false).width()) / 2, 2}, hint);
    }
    if (mosaic() && first_ != nullptr && first_->shown() && first_->shown()->id.node == document_->shown()) {
        tools_->paint(painter, placement());
    }
    if (echoesCursor_) {
        paintEcho(painter);
    }
}

}  // namespace tl::ui
