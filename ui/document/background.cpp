#include "ui/document/background.h"

#include <QCoreApplication>
#include <QThreadPool>
#include <atomic>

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

std::atomic<int>& savesPromised() {
    static std::atomic<int> count;
    return count;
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

std::shared_ptr<const void> promiseToSave() {
    ++savesPromised();
    return {nullptr, [](const void* /*nothing*/) { --savesPromised(); }};
}

bool finishBackgroundWork() {
    constexpr int kMomentMs = 400;
    while (!pool().waitForDone(kMomentMs)) {
        if (savesPromised() == 0) {
            return false;
        }
    }
    return true;
}

}  // namespace tl::ui
