#include "ui/evaluation/evaluation.h"

#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/evaluation/worker.h"
#include "ui/widgets/text.h"

namespace tl::ui {

Side::Side(Document& document, const Side* leader) : document_(&document), leader_(leader) {
    if (leader) {
        connect(leader, &Side::frameChanged, this, &Side::submit);
    }
    connect(&document, &Document::snapshotChanged, this, &Side::submit);
    connect(&document, &Document::viewChanged, this, &Side::submit);
    connect(&document, &Document::gazeChanged, this, &Side::submit);
    connect(&document, &Document::selectionChanged, this, &Side::submit);
    connect(&document, &Document::selectionChanged, this, &Side::announceAll);
    connect(&document, &Document::stepsChanged, this, &Side::announceAll);
}

Side::~Side() {
    retireWorker();
}

void Side::setDevice(const DeviceInfo& device) {
    if (device_ != device) {
        assign(device, chainResults());
    }
}

void Side::assign(const std::optional<DeviceInfo>& device, Supply supply) {
    retireWorker();
    device_ = device;
    findings_ = {};
    const auto publish = [this, mailbox = Mailbox(this),
                          generation = ++workerGeneration_](const Findings& findings) {
        mailbox.post([this, generation, findings] {
            if (generation == workerGeneration_) {
                receive(findings);
            }
        });
    };
    if (device) {
        worker_ = std::make_unique<Worker>(*device, std::move(supply), publish);
    }
    submit();
    emit deviceChanged();
    announceAll();
}

void Side::retireWorker() {
    inBackground([worker = worker_.release()] { delete worker; });
}

void Side::add(Errand errand) {
    if (worker_) {
        worker_->add(std::move(errand));
    } else {
        errand.failed("no device is ready yet");
    }
}

void Side::submit() {
    const int selected = document_->selected();
    if (worker_ && document_->isDescribedBy(document_->snapshot().get(), selected)) {
        worker_->submit({++ticket_, document_->snapshot(), selected, document_->view(), document_->gaze(),
                         leader_ ? leader_->frame() : nullptr});
    }
    emit activityChanged();
}

void Side::receive(const Findings& findings) {
    const Findings before = std::exchange(findings_, findings);
    const bool hasNewReport = before.report != findings.report || before.fault != findings.fault;
    if (hasNewReport) {
        emit reportChanged();
    }
    if (hasNewReport || before.frame != findings.frame) {
        emit frameChanged();
    }
    if (hasNewReport || before.probe != findings.probe) {
        emit probeChanged();
    }
    if (hasNewReport || before.figures != findings.figures || before.backdrop != findings.backdrop) {
        emit figuresChanged();
    }
    emit activityChanged();
}

void Side::announceAll() {
    emit reportChanged();
    emit frameChanged();
    emit probeChanged();
    emit figuresChanged();
    emit activityChanged();
}

bool Side::isRelevant(const Subject& subject) const {
    return subject.stage == document_->selected() &&
           document_->isDescribedBy(subject.snapshot.get(), subject.stage) &&
           obstacleAt(subject.stage).isEmpty();
}

const Report* Side::report() const {
    const Report* newest = findings_.report.get();
    return newest != nullptr && document_->isDescribedBy(newest->snapshot.get(), 0) ? newest : nullptr;
}

const StageReport* Side::stage(int number) const {
    const Report* newest = report();
    const bool isThere = newest != nullptr && number < std::ssize(newest->stages) &&
                         document_->isDescribedBy(newest->snapshot.get(), number);
    return isThere ? &newest->stages[number] : nullptr;
}

bool Side::isCurrent(int stageNumber) const {
    const StageReport* found = stage(stageNumber);
    if (found == nullptr || !found->isFresh) {
        return false;
    }
    const std::vector<Step>& steps = report()->snapshot->steps;
    return std::equal(steps.begin(), steps.begin() + stageNumber, document_->steps().begin());
}

bool Side::isCurrent(const Subject& subject) const {
    return isCurrent(subject.stage) && stage(subject.stage)->result.key == subject.key;
}

QString Side::obstacleAt(int stageNumber) const {
    for (int number = 0; number <= stageNumber; ++number) {
        const ChainStep* step = document_->preparedStep(number);
        const StageReport* found = stage(number);
        std::string cause = step ? step->error : std::string();
        if (cause.empty() && found != nullptr && found->isFresh) {
            cause = found->result.deviceError;
        }
        if (cause.empty()) {
            continue;
        }
        if (number == stageNumber) {
            return inWindowTerms(textOf(cause));
        }
        if (leader_ != nullptr && (step == nullptr || step->error.empty())) {
            // The cards give only the first side's causes in full.
            return inWindowTerms(textOf(cause));
        }
        return number == 0 ? QString("Waits for the input, which the device could not take.")
                           : QString("Waits for step %1, which cannot run.").arg(number);
    }
    return {};
}

bool Side::isSettled() const {
    return worker_ && !document_->input().isLoading() && document_->snapshot() &&
           document_->isCurrent(*document_->snapshot()) && findings_.answeredTicket >= ticket_;
}

}  // namespace tl::ui
