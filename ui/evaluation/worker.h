#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "ui/evaluation/evaluation.h"

namespace tl::ui {

class Survey;

/// A thread that owns one device with its engine. It answers the newest request, picture first.
/// Any thread may call it, and only the destructor waits: for the errands, and for one kernel.
class Worker {
public:
    /// Called on the worker's thread.
    using Publish = std::function<void(const Findings&)>;

    Worker(const DeviceInfo& device, Supply supply, Publish publish);

    void submit(const Request& request);
    void add(Errand errand);

private:
    void live(const DeviceInfo& device, const std::stop_token& quit);
    void serve(Engine& engine, const std::stop_token& quit);
    void answer(Engine& engine, Survey& survey, const Request& request, const std::stop_token& quit);
    void evaluate(Engine& engine, Survey& survey, const Request& request, const std::stop_token& quit);
    void yieldAfterPicture(Survey& survey, const Request& request);
    Request newest();

    Supply supply_;
    Publish publish_;

    std::mutex mutex_;
    std::condition_variable_any wake_;
    Request request_;
    std::deque<Errand> errands_;
    /// The snapshot being run, and whether its picture is out.
    std::shared_ptr<const Snapshot> running_;
    bool hasShownPicture_ = false;
    std::stop_source cancel_;

    /// Last, so that it ends before the rest goes.
    std::jthread thread_;
};

}  // namespace tl::ui
