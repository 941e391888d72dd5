#pragma once

#include <QBasicTimer>
#include <QObject>

#include "ui/evaluation/inspection_results.h"

class QPainter;
class QWidget;

namespace tl::ui {

class ComparisonRunner;
class Document;
class Evaluation;

/// One picture of the selected node, or the words that stand in for it. A picture outlasts its relevance by
/// a moment only, so that a quick change does not flicker.
class Picture : public QObject {
    Q_OBJECT
public:
    static Picture* ofSide(const Document& document, const Evaluation& side, QObject* parent);
    static Picture* ofDifference(const Document& document, const ComparisonRunner& comparisons,
                                 QObject* parent);

    /// Null while words are shown.
    const std::shared_ptr<const Frame>& shown() const { return shown_; }
    bool hasPreview() const { return !preview_.isNull(); }
    /// Names the picture in a corner, unless it is empty. `side` picks the colour of a dot before it.
    void setLabel(const QString& label, std::optional<int> side);

    void paint(QPainter& painter, const QWidget& canvas) const;
    void paintLabel(QPainter& painter, QRectF room, Qt::Alignment corner) const;

signals:
    void changed();

protected:
    void timerEvent(QTimerEvent* event) override;

private:
    struct Feed {
        std::function<std::shared_ptr<const Frame>()> frame;
        std::function<bool(const Frame&)> isCurrent;
        std::function<QString()> waitingText;
        /// Whether only the device's work is missing.
        std::function<bool()> isRunning = [] { return false; };
        /// An element to draw a ring around.
        std::function<std::optional<Dims>()> marked = [] { return std::nullopt; };
        /// Whether a picture stays, marked as stale, while its step cannot run.
        std::function<bool(const Frame&)> outlastsFault = [](const Frame& /*frame*/) { return false; };
    };

    Picture(const Document& document, Feed feed, QObject* parent);
    void takeFrame();
    void askForPreview();
    /// Whether it is on show, in place of the first picture from an input.
    bool paintPreview(QPainter& painter, const QWidget& canvas) const;

    const Document* document_;
    Feed feed_;
    QString label_;
    std::optional<int> side_;
    std::shared_ptr<const Frame> shown_;
    std::optional<Dims> marked_;
    /// The last input that has had a picture or a preview.
    std::weak_ptr<const Input> pictured_;
    QImage preview_;
    QBasicTimer patience_;
    bool isOverdue_ = false;
    bool isStale_ = false;
};

}  // namespace tl::ui
