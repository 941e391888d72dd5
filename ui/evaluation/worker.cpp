#include "ui/evaluation/worker.h"

#include "core/base/errors.h"
#include "core/devices/device_list.h"
#include "ui/evaluation/result_inspector.h"

namespace tl::ui {
namespace {

/// A short kernel cannot be interrupted, so the later steps start only once a drag has rested this long.
constexpr std::chrono::milliseconds kDragRest{120};
/// Saving a program takes the device for a moment, so it waits until the user has paused this long.
constexpr std::chrono::seconds kPauseBeforeSaving{2};

}  // namespace

Worker::Worker(const DeviceInfo& device, ResultSource source, Publish publish)
    : source_(std::move(source)),
      publish_(std::move(publish)),
      thread_([this, device](const std::stop_token& quit) { live(device, quit); }) {}

void Worker::submit(const EvaluationRequest& request) {
    const std::scoped_lock lock(mutex_);
    request_ = request;
    // A run whose picture is still to come is left to show it: otherwise a moving slider would show nothing.
    if (running_ && running_ != request.snapshot &&
        (hasShownPicture_ || running_->nodesSharedWith(*request.snapshot) <= request.node)) {
        cancel_.request_stop();
    }
    wake_.notify_all();
}

void Worker::dropSupersededRun() {
    const std::scoped_lock lock(mutex_);
    if (running_ != request_.snapshot) {
        cancel_.request_stop();
    }
}

void Worker::add(DeviceTask task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    wake_.notify_all();
}

EvaluationRequest Worker::newest() {
    const std::scoped_lock lock(mutex_);
    return request_;
}

void Worker::live(const DeviceInfo& device, const std::stop_token& quit) {
    try {
        Engine engine(openDevice(device));
        serve(engine, quit);
    } catch (const std::exception& error) {
        publish_({.fault = error.what(), .answeredTicket = std::numeric_limits<std::uint64_t>::max()});
        std::unique_lock lock(mutex_);
        while (wake_.wait(lock, quit, [this] { return !tasks_.empty(); })) {
            tasks_.front().failed(error.what());
            tasks_.pop_front();
        }
    }
}

void Worker::serve(Engine& engine, const std::stop_token& quit) {
    Inspector inspector(engine.device());
    ResultInspector inspection(engine, inspector, source_);
    engine.device().postponeSaving();
    const auto hasWork = [&] {
        return !tasks_.empty() || request_.ticket != inspection.inspected().answeredTicket;
    };
    for (;;) {
        std::unique_lock lock(mutex_);
        wake_.wait_for(lock, quit, kPauseBeforeSaving, hasWork);
        for (bool hasMore = true; hasMore && !hasWork() && !quit.stop_requested();) {
            lock.unlock();
            hasMore = engine.device().saveNextProgram();
            lock.lock();
        }
        wake_.wait(lock, quit, hasWork);
        if (!tasks_.empty()) {
            const DeviceTask task = std::move(tasks_.front());
            tasks_.pop_front();
            lock.unlock();
            try {
                task.work(engine, inspector);
            } catch (const std::exception& error) {
                task.failed(error.what());
            }
        } else if (quit.stop_requested()) {
            return;
        } else {
            const EvaluationRequest request = request_;
            lock.unlock();
            answer(engine, inspection, request, quit);
        }
    }
}

void Worker::answer(Engine& engine, ResultInspector& inspection, const EvaluationRequest& request,
                    const std::stop_token& quit) {
    try {
        if (inspection.snapshot() != request.snapshot) {
            evaluate(engine, inspection, request, quit);
        } else if (!inspection.followUp(request)) {
            inspection.conclude(request.ticket, {});
        }
    } catch (const Cancelled&) {
        return;
    } catch (const std::exception& error) {
        inspection.conclude(request.ticket, error.what());
    }
    publish_(inspection.inspected());
}

void Worker::evaluate(Engine& engine, ResultInspector& inspection, const EvaluationRequest& request,
                      const std::stop_token& quit) {
    std::stop_source cancel;
    {
        const std::scoped_lock lock(mutex_);
        running_ = request.snapshot;
        hasShownPicture_ = false;
        cancel_ = cancel;
    }
    const std::stop_callback cancelOnQuit(quit, [&cancel] { cancel.request_stop(); });
    inspection.begin(request.snapshot);
    const auto onProgress = [&](const std::vector<Result>& results) {
        inspection.record(results);
        // The view may have moved since the run began.
        const EvaluationRequest now = newest();
        if (!cancel.stop_requested()) {
            if (std::ssize(results) > now.node) {
                inspection.computeLayer(now);
            }
            inspection.drawFrame(now);
            inspection.readProbe(now);
        }
        publish_(inspection.inspected());
        if (std::ssize(results) > now.node) {
            yieldAfterPicture(inspection, now);
        }
    };
    inspection.record(source_.nodes(engine, *request.snapshot, cancel.get_token(), onProgress));
}

void Worker::yieldAfterPicture(ResultInspector& inspection, const EvaluationRequest& request) {
    const auto isSuperseded = [this] { return request_.snapshot != running_; };
    std::unique_lock lock(mutex_);
    if (!std::exchange(hasShownPicture_, true) && running_->isMidDrag) {
        if (!wake_.wait_for(lock, kDragRest, isSuperseded)) {
            lock.unlock();
            inspection.measureStatistics(request);
            publish_(inspection.inspected());
            lock.lock();
        }
    }
    if (isSuperseded()) {
        cancel_.request_stop();
    }
}

}  // namespace tl::ui
