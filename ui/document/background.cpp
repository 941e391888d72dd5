#include "ui/document/background.h"

#include <QCoreApplication>
#include <QThreadPool>

namespace tl::ui {
namespace {

/// Tasks mostly wait, for a disk or a device, so a long one must not hold up the rest on a small machine.
class WaitingPool : public QThreadPool {
public:
    WaitingPool() { setMaxThreadCount(32); }
};

QThreadPool& pool() {
    static WaitingPool threads;
    return threads;
}

}  // namespace

void Mailbox::post(Task task) const {
    QMetaObject::invokeMethod(
        QCoreApplication::instance(),
        [receiver = receiver_, task = std::move(task)] {
            if (!receiver.isNull()) {
                task();
            }
        },
        Qt::QueuedConnection);
}

void inBackground(Task task) {
    pool().start(std::move(task));
}

void finishBackgroundWork() {
    pool().waitForDone();
}

}  // namespace tl::ui
