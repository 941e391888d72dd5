#include "ui/widgets/repaint.h"

#include <QTimer>
#include <QWidget>

namespace tl::ui {
namespace {

class Pause : public QTimer {
    Q_OBJECT

public:
    explicit Pause(QWidget& widget) : QTimer(&widget), widget_(&widget) {
        setSingleShot(true);
        setInterval(100);
        callOnTimeout([this] {
            if (std::exchange(isOwed_, false)) {
                request();
            }
        });
    }

    void request() {
        isOwed_ = isActive();
        if (!isOwed_) {
            widget_->update();
            start();
        }
    }

private:
    QWidget* widget_;
    bool isOwed_ = false;
};

}  // namespace

void updateUnhurriedly(QWidget& widget) {
    auto* pause = widget.findChild<Pause*>(QString(), Qt::FindDirectChildrenOnly);
    (pause ? pause : new Pause(widget))->request();
}

}  // namespace tl::ui

#include "repaint.moc"
