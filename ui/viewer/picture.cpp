#include "ui/viewer/picture.h"

#include <QPainter>
#include <QWidget>

#include "ui/document/document.h"
#include "ui/evaluation/comparison_runner.h"
#include "ui/viewer/input_preview.h"
#include "ui/viewer/overlays.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"

namespace tl::ui {
namespace {

constexpr int kPatienceMs = 200;

QString waitingTextOf(const Document& document, const Evaluation& side) {
    if (!side.fault().empty()) {
        return capitalized(textOf(side.fault()));
    }
    if (!document.input().current()) {
        return document.input().isLoading() ? "Loading…" : "Open a file, or drop one here.";
    }
    if (!side.device()) {
        return "No device is chosen yet.";
    }
    const QString obstacle = side.shownObstacle();
    return obstacle.isEmpty() ? "Running on " + textOf(side.device()->name) + "…" : capitalized(obstacle);
}

/// Dims a picture that is not the one which was asked for, and says why.
void veil(QPainter& painter, const QWidget& canvas, const QString& reason) {
    painter.fillRect(canvas.rect(), withOpacity(colors().well, 0.45F));
    painter.setFont(canvas.font());
    const QString text = painter.fontMetrics().elidedText(reason, Qt::ElideRight, canvas.width() - 40);
    drawPill(painter, {(canvas.width() - pillSize(canvas.font(), text, false).width()) / 2, 12}, text);
}

}  // namespace

Picture* Picture::ofSide(const Document& document, const Evaluation& side, QObject* parent) {
    auto* picture = new Picture(document,
                                {[&] { return side.fault().empty() ? side.frame() : nullptr; },
                                 [&](const Frame& frame) { return side.isCurrent(frame.id); },
                                 [&] { return waitingTextOf(document, side); }},
                                parent);
    picture->feed_.isRunning = [&] {
        return side.device() && side.fault().empty() && side.shownObstacle().isEmpty();
    };
    // Whoever is editing a kernel wants to go on seeing its last good picture.
    picture->feed_.outlastsFault = [&](const Frame& frame) {
        const int node = document.shown();
        return node > 0 && frame.id.node == node && document.stepAt(node).runsUsersCode() &&
               document.isDescribedBy(frame.id.snapshot.get(), node);
    };
    connect(&side, &Evaluation::frameChanged, picture, &Picture::takeFrame);
    // Even for a moment, another device's picture must not stand under this one's name.
    connect(&side, &Evaluation::deviceChanged, picture, [picture] { picture->shown_.reset(); });
    return picture;
}

Picture* Picture::ofDifference(const Document& document, const ComparisonRunner& comparisons,
                               QObject* parent) {
    const auto waitingText = [&] {
        const QString obstacle = comparisons.stepDifference()
                                     ? comparisons.stepDifference()->obstacle
                                     : comparisons.comparisonTarget().side().shownObstacle();
        return obstacle.isEmpty() ? QString("Comparing…") : capitalized(obstacle);
    };
    const auto worst = [&] {
        const StepDifference* stepDifference = comparisons.stepDifference();
        return stepDifference != nullptr && stepDifference->measures.difference.mismatches > 0
                   ? std::optional(stepDifference->measures.difference.worst)
                   : std::nullopt;
    };
    auto* picture =
        new Picture(document,
                    {.frame = [&] { return comparisons.map(); },
                     .isCurrent = [&](const Frame& /*frame*/) { return comparisons.isMapCurrent(); },
                     .waitingText = waitingText,
                     .marked = worst},
                    parent);
    connect(&comparisons, &ComparisonRunner::changed, picture, &Picture::takeFrame);
    connect(&comparisons.comparisonTarget(), &ComparisonTarget::changed, picture,
            [picture] { picture->shown_.reset(); });
    return picture;
}

Picture::Picture(const Document& document, Feed feed, QObject* parent)
    : QObject(parent), document_(&document), feed_(std::move(feed)) {
    connect(&document, &Document::snapshotChanged, this, &Picture::takeFrame);
    takeFrame();
}

void Picture::setLabel(const QString& label, std::optional<int> side) {
    label_ = label;
    side_ = side;
    emit changed();
}

void Picture::takeFrame() {
    const std::shared_ptr<const Frame> frame = feed_.frame();
    const bool isNew = frame && frame != shown_;
    const bool wasOverdue = isOverdue_;
    const bool isCurrent = frame && feed_.isCurrent(*frame);
    if (isNew || isCurrent) {
        patience_.stop();
        isOverdue_ = false;
    }
    if (!isCurrent && !isOverdue_ && !patience_.isActive()) {
        patience_.start(kPatienceMs, this);
    }
    isStale_ = !frame && isOverdue_ && shown_ && feed_.outlastsFault(*shown_);
    if ((frame || isOverdue_) && !isStale_) {
        shown_ = frame;
    }
    if (frame) {
        pictured_ = frame->id.snapshot->input;
        preview_ = {};
    } else if (isOverdue_ && feed_.isRunning()) {
        askForPreview();
    }
    const std::optional<Dims> markedBefore = std::exchange(marked_, feed_.marked());
    if (isNew || wasOverdue || !shown_ || marked_ != markedBefore) {
        emit changed();
    }
}

void Picture::askForPreview() {
    const std::shared_ptr<const Input> input = document_->input().current();
    if (!input || pictured_.lock() == input) {
        return;
    }
    pictured_ = input;
    preview_ = {};
    inBackground(
        Mailbox(this), [input] { return previewOf(input->loaded.tensor); },
        [this, asked = pictured_](const QImage& preview) {
            preview_ = !shown_ && asked.lock() == pictured_.lock() ? preview : preview_;
            emit changed();
        },
        [](const QString& /*message*/) {});
}

bool Picture::paintPreview(QPainter& painter, const QWidget& canvas) const {
    if (preview_.isNull() || !feed_.isRunning() || pictured_.lock() != document_->input().current()) {
        return false;
    }
    QRect place({}, preview_.size().scaled(canvas.size(), Qt::KeepAspectRatio));
    place.moveCenter(canvas.rect().center());
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.drawImage(place, preview_);
    veil(painter, canvas, "A preview of the input. " + feed_.waitingText());
    return true;
}

void Picture::timerEvent(QTimerEvent* /*event*/) {
    patience_.stop();
    isOverdue_ = true;
    takeFrame();
}

void Picture::paint(QPainter& painter, const QWidget& canvas) const {
    painter.setFont(canvas.font());
    if (!shown_ && paintPreview(painter, canvas)) {
        return;
    }
    if (!shown_) {
        const int margin = std::max(16, (canvas.width() - 520) / 2);
        painter.setPen(colors().muted);
        painter.drawText(canvas.rect().adjusted(margin, 0, -margin, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         isOverdue_ ? feed_.waitingText() : QString());
        return;
    }
    const Mosaic& mosaic = shown_->view.mosaic;
    const ViewRequest& viewRequest = document_->viewRequest();
    const Overlays overlays(painter, mosaic, viewRequest.camera.viewportOn(mosaic),
                            canvas.devicePixelRatio());
    overlays.checkerboard();
    overlays.picture(*shown_);
    overlays.grid();
    overlays.values(*shown_);
    overlays.cellLabels();
    if (const std::optional<Region> region = viewRequest.regionIn(mosaic.desc())) {
        overlays.outline(*region, colors().accent);
    }
    if (marked_) {
        overlays.ring(*marked_);
    }
    if (isOverdue_) {
        veil(painter, canvas, isStale_ ? "Stale: the last picture that the kernel made" : "Updating…");
    }
}

void Picture::paintLabel(QPainter& painter, QRectF room, Qt::Alignment corner) const {
    constexpr double kInset = 8;
    if (label_.isEmpty()) {
        return;
    }
    if (shown_) {
        // Just below the picture where there is room, and otherwise on it.
        const Viewport viewport = document_->viewRequest().camera.viewportOn(shown_->view.mosaic);
        const double bottom = (static_cast<double>(shown_->view.mosaic.height()) - viewport.top) *
                              viewport.zoom / painter.device()->devicePixelRatio();
        room.setBottom(std::clamp(bottom + 34, std::min(40.0, room.bottom()), room.bottom()));
    }
    painter.setFont(smallFont());
    const QString text =
        painter.fontMetrics().elidedText(label_, Qt::ElideRight, static_cast<int>(room.width() - 60));
    const QColor dot = side_ ? colors().sides.at(*side_) : QColor();
    const QSizeF size = pillSize(painter.font(), text, dot.isValid());
    const double left =
        corner.testFlag(Qt::AlignRight) ? room.right() - kInset - size.width() : room.left() + kInset;
    drawPill(painter, {left, room.bottom() - kInset - size.height()}, text, dot);
}

}  // namespace tl::ui
