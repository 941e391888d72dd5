#include "ui/evaluation/worker.h"

#include "core/base/errors.h"
#include "core/devices/device_list.h"
#include "ui/evaluation/result_inspector.h"

namespace tl::ui {
namespace {

/// A kernel cannot be interrupted, so the later steps start only once a drag has rested this long.
constexpr std::chrono::milliseconds kDragRest{120};

}  // namespace

Worker::Worker(const DeviceInfo& device, Supply supply, Publish publish)
    : supply_(std::move(supply)),
      publish_(std::move(publish)),
      thread_([this, device](const std::stop_token& quit) { live(device, quit); }) {}

void Worker::submit(const Request& request) {
    const std::scoped_lock lock(mutex_);
    request_ = request;
    // A run whose picture is still to come is left to show it: otherwise a moving slider would show nothing.
    if (running_ && running_ != request.snapshot &&
        (hasShownPicture_ || running_->stagesSharedWith(*request.snapshot) <= request.stage)) {
        cancel_.request_stop();
    }
    wake_.notify_all();
}

void Worker::add(Errand errand) {
    const std::scoped_lock lock(mutex_);
    errands_.push_back(std::move(errand));
    wake_.notify_all();
}

Request Worker::newest() {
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
        while (wake_.wait(lock, quit, [this] { return !errands_.empty(); })) {
            errands_.front().failed(error.what());
            errands_.pop_front();
        }
    }
}

void Worker::serve(Engine& engine, const std::stop_token& quit) {
    Inspector inspector(engine.device());
    Survey survey(engine, inspector);
    for (;;) {
        std::unique_lock lock(mutex_);
        wake_.wait(lock, quit,
                   [&] { return !errands_.empty() || request_.ticket != survey.findings().answeredTicket; });
        if (!errands_.empty()) {
            const Errand errand = std::move(errands_.front());
            errands_.pop_front();
            lock.unlock();
            try {
                errand.work(engine, inspector);
            } catch (const std::exception& error) {
                errand.failed(error.what());
            }
        } else if (quit.stop_requested()) {
            return;
        } else {
            const Request request = request_;
            lock.unlock();
            answer(engine, survey, request, quit);
        }
    }
}

void Worker::answer(Engine& engine, Survey& survey, const Request& request, const std::stop_token& quit) {
    try {
        if (survey.snapshot() != request.snapshot) {
            evaluate(engine, survey, request, quit);
        } else if (!survey.followUp(request)) {
            survey.conclude(request.ticket, {});
        }
    } catch (const Cancelled&) {
        return;
    } catch (const std::exception& error) {
        survey.conclude(request.ticket, error.what());
    }
    publish_(survey.findings());
}

void Worker::evaluate(Engine& engine, Survey& survey, const Request& request, const std::stop_token& quit) {
    std::stop_source cancel;
    {
        const std::scoped_lock lock(mutex_);
        running_ = request.snapshot;
        hasShownPicture_ = false;
        cancel_ = cancel;
    }
    const std::stop_callback cancelOnQuit(quit, [&cancel] { cancel.request_stop(); });
    survey.begin(request.snapshot);
    const auto onProgress = [&](const std::vector<Result>& results) {
        survey.record(results);
        // The view may have moved since the run began.
        const Request now = newest();
        if (!cancel.stop_requested()) {
            survey.drawFrame(now);
            survey.readProbe(now);
        }
        publish_(survey.findings());
        if (std::ssize(results) > now.stage) {
            yieldAfterPicture(survey, now);
        }
    };
    survey.record(supply_(engine, *request.snapshot, cancel.get_token(), onProgress));
}

void Worker::yieldAfterPicture(Survey& survey, const Request& request) {
    const auto isSuperseded = [this] { return request_.snapshot != running_; };
    std::unique_lock lock(mutex_);
    if (!std::exchange(hasShownPicture_, true) && running_->isMidDrag) {
        if (!wake_.wait_for(lock, kDragRest, isSuperseded)) {
            lock.unlock();
            survey.measureFigures(request);
            publish_(survey.findings());
            lock.lock();
        }
    }
    if (isSuperseded()) {
        cancel_.request_stop();
    }
}

}  // namespace tl::ui
