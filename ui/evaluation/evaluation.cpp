#include "ui/evaluation/evaluation.h"

#include <atomic>

#include "core/pipeline/plan.h"
#include "ui/document/background.h"
#include "ui/document/document.h"
#include "ui/evaluation/layer_meter.h"
#include "ui/evaluation/worker.h"
#include "ui/widgets/text.h"

namespace tl::ui {

Evaluation::Evaluation(Document& document, const Evaluation* leader) : document_(&document), leader_(leader) {
    if (leader) {
        connect(leader, &Evaluation::frameChanged, this, &Evaluation::submit);
    }
    connect(&document, &Document::snapshotChanged, this, &Evaluation::submit);
    rest_.setSingleShot(true);
    rest_.setInterval(250);
    rest_.callOnTimeout(this, [this] {
        if (worker_) {
            worker_->dropSupersededRun();
        }
    });
    connect(&document, &Document::snapshotChanged, &rest_, qOverload<>(&QTimer::start));
    connect(&document, &Document::viewChanged, this, &Evaluation::submit);
    connect(&document, &Document::viewRequestChanged, this, &Evaluation::submit);
    connect(&document, &Document::selectionChanged, this, &Evaluation::submit);
    connect(&document, &Document::selectionChanged, this, &Evaluation::announceAll);
    connect(&document, &Document::stepsChanged, this, &Evaluation::announceAll);
}

Evaluation::~Evaluation() {
    retireWorker();
}

void Evaluation::setDevice(const DeviceInfo& device) {
    if (device_ != device) {
        assign(device, chainResults());
    }
}

void Evaluation::assign(const std::optional<DeviceInfo>& device, ResultSource source) {
    retireWorker();
    device_ = device;
    inspected_ = {};
    // A long chain publishes after each step, faster than the window can show, so only the newest is taken.
    // The worker frees the others.
    const auto newest = std::make_shared<std::atomic<std::shared_ptr<const InspectionResults>>>();
    const auto publish = [this, newest, mailbox = Mailbox(this),
                          generation = ++workerGeneration_](const InspectionResults& inspected) {
        if (newest->exchange(std::make_shared<const InspectionResults>(inspected)) == nullptr) {
            mailbox.post([this, newest, generation] {
                if (generation == workerGeneration_) {
                    receive(*newest->exchange(nullptr));
                }
            });
        }
    };
    if (device) {
        worker_ = std::make_unique<Worker>(*device, std::move(source), publish);
    }
    submit();
    emit deviceChanged();
    announceAll();
}

void Evaluation::retireWorker() {
    inBackground([worker = worker_.release()] { delete worker; });
}

void Evaluation::add(DeviceTask task) const {
    if (worker_) {
        worker_->add(std::move(task));
    } else {
        task.failed("no device is ready yet");
    }
}

void Evaluation::submit() {
    const int shown = document_->shown();
    if (worker_ && document_->isDescribedBy(document_->snapshot().get(), shown)) {
        worker_->submit({++ticket_, document_->snapshot(), shown, document_->view(), document_->viewRequest(),
                         leader_ ? leader_->frame() : nullptr, document_->selected(), document_->shownLayer(),
                         leader_ == nullptr});
    }
    emit activityChanged();
}

void Evaluation::receive(const InspectionResults& inspected) {
    const InspectionResults before = std::exchange(inspected_, inspected);
    const bool hasNewReport = before.report != inspected.report || before.fault != inspected.fault;
    if (hasNewReport) {
        emit reportChanged();
    }
    if (before.layers != inspected.layers) {
        emit layersChanged();
    }
    if (hasNewReport || before.frame != inspected.frame) {
        emit frameChanged();
    }
    if (hasNewReport || before.probe != inspected.probe) {
        emit probeChanged();
    }
    if (hasNewReport || before.figures != inspected.figures ||
        before.inputHistogram != inspected.inputHistogram || before.profile != inspected.profile) {
        emit figuresChanged();
    }
    emit activityChanged();
}

void Evaluation::announceAll() {
    emit reportChanged();
    emit frameChanged();
    emit probeChanged();
    emit figuresChanged();
    emit activityChanged();
}

std::shared_ptr<const InputHistogram> Evaluation::inputHistogram() const {
    const std::shared_ptr<const InputHistogram>& known = inspected_.inputHistogram;
    return known && known->id.node == document_->selected() &&
                   document_->isDescribedBy(known->id.snapshot.get(), known->id.node)
               ? known
               : nullptr;
}

bool Evaluation::isRelevant(const ResultId& id) const {
    return id.node == document_->shown() && document_->isDescribedBy(id.snapshot.get(), id.node) &&
           id.layer == document_->shownLayer() && shownObstacle().isEmpty();
}

const Result* Evaluation::shownResult() const {
    const int shown = document_->shown();
    if (!isCurrent(shown)) {
        return nullptr;
    }
    const Result* result = &node(shown)->result;
    if (const std::string name = document_->shownLayer(); !name.empty()) {
        const std::optional<ShownLayer>& layer = report()->layer;
        result = layer && layer->id.node == shown && layer->id.layer == name ? &layer->result : nullptr;
    }
    return result != nullptr && result->tensor ? result : nullptr;
}

QString Evaluation::shownObstacle() const {
    const std::string name = document_->shownLayer();
    if (name.empty()) {
        return obstacleAt(document_->shown());
    }
    const Expansion& model = *document_->shownModel();
    const std::optional<std::size_t> layer = model.findLayer(name);
    if (!layer || !model.layers[*layer].hasValues()) {
        return textOf(layer ? model.layers[*layer].obstacle : "the model no longer has this layer");
    }
    const bool isAnswered = report() != nullptr && report()->layer && report()->layer->id.layer == name;
    return isAnswered ? textOf(report()->layer->result.deviceError) : QString();
}

std::shared_ptr<const LayerReport> Evaluation::layers() const {
    const std::shared_ptr<const LayerReport>& known = inspected_.layers;
    if (!known || known->model.get() != document_->shownModel() || !isCurrent(document_->shown())) {
        return nullptr;
    }
    std::vector<Result> inputs;
    std::ranges::transform(document_->preparedStep(document_->shown())->inputs, std::back_inserter(inputs),
                           [this](int input) { return node(input)->result; });
    return keyOfInputs(inputs) == known->key ? known : nullptr;
}

const RunStatus* Evaluation::report() const {
    const RunStatus* newest = inspected_.report.get();
    return newest != nullptr && document_->isDescribedBy(newest->snapshot.get(), 0) ? newest : nullptr;
}

const NodeStatus* Evaluation::node(int number) const {
    const RunStatus* newest = report();
    const bool isThere = newest != nullptr && number < std::ssize(newest->nodes) &&
                         document_->isDescribedBy(newest->snapshot.get(), number);
    return isThere ? &newest->nodes[number] : nullptr;
}

bool Evaluation::isCurrent(int nodeNumber) const {
    const NodeStatus* found = node(nodeNumber);
    if (found == nullptr || !found->isFresh) {
        return false;
    }
    const Snapshot& snapshot = *report()->snapshot;
    return document_->isCurrent(snapshot) || nodeNumber <= document_->stepsUnchangedSince(snapshot);
}

bool Evaluation::isCurrent(const ResultId& id) const {
    if (!id.layer.empty()) {
        return shownResult() != nullptr && shownResult()->key == id.key;
    }
    return isCurrent(id.node) && node(id.node)->result.key == id.key;
}

QString Evaluation::faultAt(int nodeNumber) const {
    const ChainStep* step = document_->preparedStep(nodeNumber);
    const NodeStatus* found = node(nodeNumber);
    std::string cause = step ? step->error : std::string();
    if (cause.empty() && found != nullptr && found->isFresh) {
        cause = found->result.deviceError;
    }
    return inWindowTerms(textOf(cause));
}

bool Evaluation::hasFaultBefore(int nodeNumber) const {
    const Snapshot* snapshot = document_->snapshot().get();
    const RunStatus* run = inspected_.report.get();
    for (int number = 0; number < nodeNumber; ++number) {
        if ((snapshot != nullptr && number > 0 && number < snapshot->nodeCount() &&
             !snapshot->chain.steps[number - 1].error.empty()) ||
            (run != nullptr && number < std::ssize(run->nodes) &&
             !run->nodes[number].result.deviceError.empty())) {
            return true;
        }
    }
    return false;
}

QString Evaluation::obstacleAt(int nodeNumber) const {
    if (QString own = faultAt(nodeNumber); !own.isEmpty()) {
        return own;
    }
    if (!hasFaultBefore(nodeNumber)) {
        return {};
    }
    const std::vector<bool> isNeeded = document_->isDescribedBy(document_->snapshot().get(), nodeNumber)
                                           ? nodesNeededFor(document_->snapshot()->chain.steps, {nodeNumber})
                                           : std::vector(nodeNumber, true);
    for (int number = 0; number < nodeNumber; ++number) {
        QString cause = isNeeded[number] ? faultAt(number) : QString();
        if (cause.isEmpty()) {
            continue;
        }
        const ChainStep* step = document_->preparedStep(number);
        if (leader_ != nullptr && (step == nullptr || step->error.empty())) {
            // The cards give only the first side's causes in full.
            return cause;
        }
        return number == 0 ? QString("Waits for the input, which the device could not take.")
                           : QString("Waits for step %1, which cannot run.").arg(number);
    }
    return {};
}

bool Evaluation::isSettled() const {
    return worker_ && !document_->input().isLoading() && document_->snapshot() &&
           document_->isCurrent(*document_->snapshot()) && inspected_.answeredTicket >= ticket_;
}

}  // namespace tl::ui
