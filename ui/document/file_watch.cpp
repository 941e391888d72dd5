#include "ui/document/file_watch.h"

#include "ui/document/background.h"

namespace tl::ui {

FileWatch::FileWatch(std::function<void()> onChange) : onChange_(std::move(onChange)) {
    setEager(false);
}

void FileWatch::setEager(bool isEager) {
    timer_.start(isEager ? 12 : 250, this);
}

void FileWatch::watch(std::vector<FileStamp> stamps) {
    known_ = std::move(stamps);
}

void FileWatch::timerEvent(QTimerEvent* /*event*/) {
    if (isPolling_ || known_.empty()) {
        return;
    }
    isPolling_ = true;
    inBackground([this, mailbox = Mailbox(this), asked = known_] {
        std::vector<FileStamp> now = asked;
        for (FileStamp& stamp : now) {
            stamp = FileStamp::of(stamp.path);
        }
        mailbox.post([this, asked, now] {
            isPolling_ = false;
            if (asked == known_) {
                compare(now);
            }
        });
    });
}

void FileWatch::compare(const std::vector<FileStamp>& now) {
    const bool hasSettled = std::exchange(lastSeen_, now) == now;
    if (hasSettled && now != known_) {
        known_ = now;
        onChange_();
    }
}

}  // namespace tl::ui
