#pragma once

#include <QObject>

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
struct Errand {
    std::function<void(Engine&, Inspector&)> work;
    OnError failed;
};

/// The document as one device computes it. It belongs to the GUI thread, and hands out only findings about
/// the present input, device and steps. While a parameter moves they may trail it; `isCurrent` tells.
class Side : public QObject {
    Q_OBJECT

public:
    /// A side with a `leader` shows its values in that one's display ranges.
    explicit Side(Document& document, const Side* leader = nullptr);
    ~Side() override;

    const std::optional<DeviceInfo>& device() const { return device_; }
    void setDevice(const DeviceInfo& device);
    /// Starts afresh with results from elsewhere, which the device then shows. No device leaves the side
    /// idle.
    void assign(const std::optional<DeviceInfo>& device, Supply supply);
    /// It is finished even if the device is changed meanwhile.
    void add(Errand errand);
    /// Runs `work(engine, inspector)` as an errand, then `done` with its result, or `failed`, on this thread.
    template <class Work, class Done>
    void ask(QObject* receiver, Work work, Done done, OnError failed) {
        const Mailbox mailbox(receiver);
        add({[mailbox, work = std::move(work), done = std::move(done)](Engine& engine, Inspector& inspector) {
                 mailbox.post([done, result = work(engine, inspector)] { done(result); });
             },
             [mailbox, failed = std::move(failed)](const QString& message) {
                 mailbox.post([failed, message] { failed(message); });
             }});
    }

    // These are about the selected stage, or null.
    std::shared_ptr<const Frame> frame() const { return ifRelevant(findings_.frame); }
    std::shared_ptr<const Probe> probe() const { return ifRelevant(findings_.probe); }
    std::shared_ptr<const Figures> figures() const { return ifRelevant(findings_.figures); }
    std::shared_ptr<const Backdrop> backdrop() const { return ifRelevant(findings_.backdrop); }

    /// Null until the device has reached the stage.
    const StageReport* stage(int number) const;
    /// Whether that report is about the parameters as they are now.
    bool isCurrent(int stageNumber) const;
    bool isCurrent(const Subject& subject) const;
    const Report* report() const;
    /// Why the stage has no output, if that is known.
    QString obstacleAt(int stageNumber) const;
    const std::string& fault() const { return findings_.fault; }
    /// Nothing is left to compute.
    bool isSettled() const;

signals:
    void deviceChanged();
    void frameChanged();
    void probeChanged();
    void figuresChanged();
    void reportChanged();
    void activityChanged();

private:
    template <class Finding>
    std::shared_ptr<const Finding> ifRelevant(const std::shared_ptr<const Finding>& finding) const {
        return finding && isRelevant(finding->subject) ? finding : nullptr;
    }
    bool isRelevant(const Subject& subject) const;
    void submit();
    void receive(const Findings& findings);
    void announceAll();
    void retireWorker();

    Document* document_;
    const Side* leader_;
    std::optional<DeviceInfo> device_;
    std::unique_ptr<Worker> worker_;
    /// Tells this worker's findings from those of one that is being retired.
    int workerGeneration_ = 0;
    std::uint64_t ticket_ = 0;
    Findings findings_;
};

}  // namespace tl::ui
