#pragma once

#include <QBasicTimer>
#include <QObject>
#include <functional>
#include <vector>

#include "core/io/common/file_stamp.h"

namespace tl::ui {

/// Reports files that have changed and then stopped changing. It polls, off the GUI thread, because
/// notifications miss what another machine writes to a network folder.
class FileWatch : public QObject {
public:
    explicit FileWatch(std::function<void()> onChange);

    /// Take the stamps before reading the files, so that no change is missed.
    void watch(std::vector<FileStamp> stamps);
    /// Polls often enough for a save to feel instant, or else at its usual pace.
    void setEager(bool isEager);

protected:
    void timerEvent(QTimerEvent* event) override;

private:
    void compare(const std::vector<FileStamp>& now);

    std::function<void()> onChange_;
    std::vector<FileStamp> known_;
    std::vector<FileStamp> lastSeen_;
    bool isPolling_ = false;
    QBasicTimer timer_;
};

}  // namespace tl::ui
