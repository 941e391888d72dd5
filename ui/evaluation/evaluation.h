#pragma once

#include <QObject>
#include <QTimer>

#include "ui/document/background.h"
#include "ui/evaluation/inspection_results.h"
#include "ui/evaluation/result_source.h"

namespace tl {
class Inspector;
}

namespace tl::ui {

class Document;
class Worker;

/// Work that needs a side's device, such as an export. Both parts are called on the worker's thread.
struct DeviceTask {
    std::function<void(Engine&, Inspector&)> work;
    OnError failed;
};

/// The document as one device computes it. It belongs to the GUI thread, and hands out only inspections about
/// the present input, device and steps. While a parameter moves they may trail it; `isCurrent` tells.
class Evaluation : public QObject {
    Q_OBJECT

public:
    /// A side with a `leader` shows its values in that one's display ranges.
    explicit Evaluation(Document& document, const Evaluation* leader = nullptr);
    ~Evaluation() override;

    const std::optional<DeviceInfo>& device() const { return device_; }
    void setDevice(const DeviceInfo& device);
    /// Starts afresh with results from elsewhere, which the device then shows. No device leaves the side
    /// idle.
    void assign(const std::optional<DeviceInfo>& device, ResultSource source);
    /// It is finished even if the device is changed meanwhile.
    void add(DeviceTask task) const;
    /// Runs `work(engine, inspector)` as a task, then `done` with its result, or `failed`, on this thread.
    template <class Work, class Done>
    void ask(QObject* receiver, Work work, Done done, OnError failed) const {
        const Mailbox mailbox(receiver);
        add({[mailbox, work = std::move(work), done = std::move(done)](Engine& engine, Inspector& inspector) {
                 mailbox.post([done, result = work(engine, inspector)] { done(result); });
             },
             [mailbox, failed = std::move(failed)](const QString& message) {
                 mailbox.post([failed, message] { failed(message); });
             }});
    }

    // These are about the shown node, or null.
    std::shared_ptr<const Frame> frame() const { return ifRelevant(inspected_.frame); }
    std::shared_ptr<const Probe> probe() const { return ifRelevant(inspected_.probe); }
    std::shared_ptr<const RegionStatistics> figures() const { return ifRelevant(inspected_.figures); }
    std::shared_ptr<const LineProfile> profile() const { return ifRelevant(inspected_.profile); }
    /// The values that are on show, a node's or a layer's. Null unless they are there and current.
    const Result* shownResult() const;
    /// Why there are none, if that is known.
    QString shownObstacle() const;
    /// Of the model that is on show, with its present inputs.
    std::shared_ptr<const LayerReport> layers() const;
    /// Of the selected step.
    std::shared_ptr<const InputHistogram> inputHistogram() const;

    /// Null until the device has reached the node.
    const NodeStatus* node(int number) const;
    /// Whether that report is about the parameters as they are now.
    bool isCurrent(int nodeNumber) const;
    bool isCurrent(const ResultId& id) const;
    const RunStatus* report() const;
    /// Why the node has no output, if that is known.
    QString obstacleAt(int nodeNumber) const;
    /// The same, where the cause is in that node itself.
    QString faultAt(int nodeNumber) const;
    const std::string& fault() const { return inspected_.fault; }
    /// Nothing is left to compute.
    bool isSettled() const;

signals:
    void deviceChanged();
    void frameChanged();
    void probeChanged();
    void figuresChanged();
    void reportChanged();
    void layersChanged();
    void activityChanged();

private:
    template <class Inspection>
    std::shared_ptr<const Inspection> ifRelevant(const std::shared_ptr<const Inspection>& inspection) const {
        return inspection && isRelevant(inspection->id) ? inspection : nullptr;
    }
    bool isRelevant(const ResultId& id) const;
    /// A quick look, which may also find a fault that is out of date.
    bool hasFaultBefore(int nodeNumber) const;
    void submit();
    void receive(const InspectionResults& inspected);
    void announceAll();
    void retireWorker();

    Document* document_;
    const Evaluation* leader_;
    std::optional<DeviceInfo> device_;
    std::unique_ptr<Worker> worker_;
    /// Tells this worker's inspections from those of one that is being retired.
    int workerGeneration_ = 0;
    std::uint64_t ticket_ = 0;
    /// Fires when the edits have rested.
    QTimer rest_;
    InspectionResults inspected_;
};

}  // namespace tl::ui
