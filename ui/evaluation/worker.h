#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "ui/evaluation/evaluation.h"

namespace tl::ui {

class ResultInspector;

/// A thread that owns one device with its engine. It answers the newest request, picture first.
/// Any thread may call it, and only the destructor waits: for the tasks, and for one kernel.
class Worker {
public:
    /// Called on the worker's thread.
    using Publish = std::function<void(const InspectionResults&)>;

    Worker(const DeviceInfo& device, ResultSource source, Publish publish);

    void submit(const EvaluationRequest& request);
    /// Stops a run that a newer request has superseded, even if its picture is still to come.
    void dropSupersededRun();
    void add(DeviceTask task);

private:
    void live(const DeviceInfo& device, const std::stop_token& quit);
    void serve(Engine& engine, const std::stop_token& quit);
    void answer(Engine& engine, ResultInspector& inspection, const EvaluationRequest& request,
                const std::stop_token& quit);
    void evaluate(Engine& engine, ResultInspector& inspection, const EvaluationRequest& request,
                  const std::stop_token& quit);
    void yieldAfterPicture(ResultInspector& inspection, const EvaluationRequest& request);
    EvaluationRequest newest();

    ResultSource source_;
    Publish publish_;

    std::mutex mutex_;
    std::condition_variable_any wake_;
    EvaluationRequest request_;
    std::deque<DeviceTask> tasks_;
    /// The snapshot being run, and whether its picture is out.
    std::shared_ptr<const Snapshot> running_;
    bool hasShownPicture_ = false;
    std::stop_source cancel_;

    /// Last, so that it ends before the rest goes.
    std::jthread thread_;
};

}  // namespace tl::ui
