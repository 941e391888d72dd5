#pragma once

#include <QPointer>
#include <QString>
#include <exception>
#include <functional>
#include <memory>

#include "core/base/errors.h"

namespace tl::ui {

using Task = std::function<void()>;
/// What work in the background threw. Most receivers take it as its message alone.
struct Failure : QString {
    Failure(const QString& message, ErrorKind cause = ErrorKind::Other) : QString(message), kind(cause) {}

    Failure(const char* message) : Failure(QString(message)) {}

    ErrorKind kind;
};
using OnError = std::function<void(const Failure& failure)>;

/// Carries tasks from any thread to the GUI thread, in order. They are dropped once the receiver is gone.
class Mailbox {
public:
    /// On the GUI thread.
    explicit Mailbox(QObject* receiver) : receiver_(receiver) {}
    void post(Task task) const;

private:
    QPointer<QObject> receiver_;
};

/// Any thread may call this. `task` must not throw.
void inBackground(Task task);
/// Work that writes a file holds one of these, and the program does not end before the last copy is gone.
std::shared_ptr<const void> promiseToSave();
/// Waits for those, and for a moment for any other task. Returns whether all have ended.
bool finishBackgroundWork();

/// Runs `work` off the GUI thread, then `done` with its result, or `failed`, on the GUI thread.
template <class Work, class Done>
void inBackground(const Mailbox& mailbox, Work work, Done done, OnError failed) {
    inBackground([mailbox, work = std::move(work), done = std::move(done), failed = std::move(failed)] {
        try {
            mailbox.post([done, result = work()] { done(result); });
        } catch (const UserError& error) {
            mailbox.post([failed, failure = Failure(error.what(), error.kind())] { failed(failure); });
        } catch (const std::exception& error) {
            mailbox.post([failed, message = QString(error.what())] { failed(message); });
        }
    });
}

}  // namespace tl::ui
