#include "ui/viewer/canvas.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "ui/document/document.h"
#include "ui/document/side.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/viewer/overlays.h"

namespace tl::ui {
namespace {

constexpr int kPatienceMs = 200;
constexpr double kLargestZoom = 256;
constexpr double kReadingScale = 64;

}  // namespace

Canvas::Canvas(Document& document, Side& side) : document_(&document), side_(&side) {
    setObjectName("canvas");
    setAccessibleName("Picture");
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setContextMenuPolicy(Qt::PreventContextMenu);
    setCursor(Qt::CrossCursor);
    setMinimumSize(200, 120);
    connect(&side, &Side::frameChanged, this, &Canvas::takeFrame);
    connect(&document, &Document::snapshotChanged, this, &Canvas::takeFrame);
    connect(&document, &Document::gazeChanged, this, [this, last = Gaze()]() mutable {
        const Gaze before = std::exchange(last, document_->gaze());
        if (before.camera != last.camera || before.region != last.region) {
            update();
        }
    });
    takeFrame();
}

void Canvas::takeFrame() {
    const std::shared_ptr<const Frame> frame = side_->frame();
    const bool isNew = frame && frame != shown_;
    const bool isCurrent = frame && side_->isCurrent(frame->subject);
    if (isNew || isCurrent) {
        patience_.stop();
        isOverdue_ = false;
    }
    if (!isCurrent && !isOverdue_ && !patience_.isActive()) {
        patience_.start(kPatienceMs, this);
    }
    if (frame || isOverdue_) {
        shown_ = frame;
    }
    update();
}

void Canvas::timerEvent(QTimerEvent* /*event*/) {
    patience_.stop();
    isOverdue_ = true;
    takeFrame();
}

std::optional<Mosaic> Canvas::mosaic() const {
    const std::optional<TensorDesc> desc = document_->descAt(document_->selected());
    return desc ? std::optional(Mosaic(*desc, document_->view())) : std::nullopt;
}

std::optional<double> Canvas::zoom() const {
    const std::optional<Mosaic> shown = mosaic();
    return shown ? std::optional(document_->gaze().camera.viewportOn(*shown).zoom) : std::nullopt;
}

QPointF Canvas::toMosaic(const QPointF& position) const {
    const Viewport viewport = document_->gaze().camera.viewportOn(*mosaic());
    return QPointF(viewport.left, viewport.top) + position * devicePixelRatio() / viewport.zoom;
}

void Canvas::pin(const QPointF& point, const QPointF& position, double zoom) {
    Gaze gaze = document_->gaze();
    gaze.camera.isFitted = false;
    gaze.camera.zoom = zoom;
    gaze.camera.center = point + (QRectF(rect()).center() - position) * devicePixelRatio() / zoom;
    document_->setGaze(gaze);
}

void Canvas::fit() {
    Gaze gaze = document_->gaze();
    gaze.camera.isFitted = true;
    document_->setGaze(gaze);
}

void Canvas::setZoom(double zoom) {
    zoomAbout(QRectF(rect()).center(), zoom);
}

void Canvas::zoomBy(double factor) {
    setZoom(zoom().value_or(1) * factor);
}

void Canvas::zoomAbout(const QPointF& position, double zoom) {
    if (const std::optional<Mosaic> shown = mosaic()) {
        const QSize size = document_->gaze().camera.size;
        const double fitted = Viewport::fitting(*shown, size.width(), size.height()).zoom;
        pin(toMosaic(position), position,
            std::clamp(zoom, std::min(1.0, fitted / 4), std::max(fitted, kLargestZoom * devicePixelRatio())));
    }
}

void Canvas::clearRegion() {
    Gaze gaze = document_->gaze();
    gaze.region.reset();
    document_->setGaze(gaze);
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
    Gaze gaze = document_->gaze();
    gaze.cursor = position && mosaic() ? std::optional(toMosaic(*position)) : std::nullopt;
    document_->setGaze(gaze);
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
    Gaze gaze = document_->gaze();
    gaze.region = Region{{regionStart_->n, 0, std::min(y, regionStart_->h), std::min(x, regionStart_->w)},
                         {1, size.c, std::abs(y - regionStart_->h) + 1, std::abs(x - regionStart_->w) + 1}};
    document_->setGaze(gaze);
}

bool Canvas::event(QEvent* event) {
    // A move to a screen of another density brings a repaint, but no resize.
    if (event->type() == QEvent::Resize || event->type() == QEvent::Paint) {
        Gaze gaze = document_->gaze();
        gaze.camera.size = size() * devicePixelRatio();
        document_->setGaze(gaze);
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
    if (event->button() == Qt::RightButton || event->modifiers().testFlag(Qt::ShiftModifier)) {
        regionStart_ = shown->elementAt(point.x(), point.y());
        clearRegion();
    } else {
        grabbed_ = point;
    }
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    if (!mosaic()) {
        return;
    }
    if (regionStart_) {
        extendRegion(event->position());
    } else if (grabbed_ && (!document_->gaze().camera.isFitted ||
                            (event->position() - pressedAt_).manhattanLength() > 3)) {
        setCursor(Qt::ClosedHandCursor);
        pin(*grabbed_, event->position(), *zoom());
    }
    setCursorAt(event->position());
}

void Canvas::mouseReleaseEvent(QMouseEvent* /*event*/) {
    grabbed_.reset();
    regionStart_.reset();
    setCursor(Qt::CrossCursor);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (document_->gaze().camera.isFitted) {
        zoomAbout(event->position(), 1);
    } else {
        fit();
    }
}

void Canvas::keyPressEvent(QKeyEvent* event) {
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

QString Canvas::waitingText() const {
    if (!side_->fault().empty()) {
        return capitalized(textOf(side_->fault()));
    }
    if (!document_->input().current()) {
        return document_->input().isLoading() ? "Loading…" : "Open a file, or drop one here.";
    }
    if (!side_->device()) {
        return "No device is chosen yet.";
    }
    const QString obstacle = side_->obstacleAt(document_->selected());
    return obstacle.isEmpty() ? "Running on " + textOf(side_->device()->name) + "…" : capitalized(obstacle);
}

void Canvas::paintFrame(QPainter& painter, const Frame& frame) const {
    const Mosaic& shown = frame.view.mosaic;
    const Gaze& gaze = document_->gaze();
    const Overlays overlays(painter, shown, gaze.camera.viewportOn(shown), devicePixelRatio());
    overlays.checkerboard();
    overlays.picture(frame);
    overlays.grid();
    overlays.values(frame);
    overlays.cellLabels();
    if (const std::optional<Region> region = gaze.regionIn(shown.desc())) {
        overlays.outline(*region, colors().accent);
    }
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (shown_ && side_->fault().empty()) {
        paintFrame(painter, *shown_);
        if (isOverdue_) {
            painter.fillRect(rect(), withOpacity(colors().well, 0.45F));
            painter.setFont(font());
            drawPill(painter, {width() / 2.0 - 44, 12}, "Updating…");
        }
    } else if (isOverdue_ || !side_->fault().empty()) {
        painter.setPen(colors().muted);
        const int margin = std::max(16, (width() - 520) / 2);
        painter.drawText(rect().adjusted(margin, 0, -margin, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         waitingText());
    }
}

}  // namespace tl::ui
