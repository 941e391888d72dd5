#include "ui/evaluation/layer_verdicts.h"

#include "core/devices/device_list.h"
#include "ui/document/document.h"

namespace tl::ui {

LayerVerdicts::LayerVerdicts(Document& document, const Evaluation& a, ComparisonTarget& target)
    : document_(&document), a_(&a), target_(&target) {
    for (const auto signal : {&Document::stepsChanged, &Document::snapshotChanged}) {
        connect(&document, signal, this, &LayerVerdicts::restart);
    }
    connect(&document, &Document::dragChanged, this, &LayerVerdicts::restart);
    connect(&a, &Evaluation::deviceChanged, this, &LayerVerdicts::restart);
    connect(&target, &ComparisonTarget::changed, this, &LayerVerdicts::restart);
    connect(&target, &ComparisonTarget::toleranceChanged, this, &LayerVerdicts::restart);
}

const LayerComparison* LayerVerdicts::layersAt(int node) const {
    return verdicts_.contains(node) ? &verdicts_.at(node).layers : nullptr;
}

const StepVerdict* LayerVerdicts::verdictAt(int node) const {
    return verdicts_.contains(node) ? &verdicts_.at(node).whole : nullptr;
}

LayerVerdicts::ModelVerdicts LayerVerdicts::verdictsOf(const Comparison& comparison) {
    ModelVerdicts verdicts;
    for (const LayerComparison& model : comparison.models) {
        const Difference chained =
            comparison.b ? comparison.steps[model.step - 1].chained : comparison.result.difference;
        verdicts.emplace(model.step, ModelVerdict{model, {chained, model.own(), {0, 0, true}}});
    }
    return verdicts;
}

void LayerVerdicts::restart() {
    std::exchange(stop_, {}).request_stop();
    const bool hadAny = std::exchange(isRunning_, false) || !verdicts_.empty();
    verdicts_.clear();
    const std::shared_ptr<const Snapshot> snapshot = document_->snapshot();
    const auto isComparable = [&] {
        const std::vector<ChainStep>& steps = snapshot->chain.steps;
        return std::ranges::any_of(snapshot->steps, &Step::isModel) &&
               std::ranges::count(steps, StepState::Failed, &ChainStep::state) == 0 &&
               (!target_->record() ||
                (target_->record()->input.valuesKey == snapshot->input->source.valuesKey &&
                 target_->record()->stepsSharedWith(snapshot->chain) ==
                     std::max(steps.size(), target_->record()->steps.size())));
    };
    isRunning_ = (target_->origin() || target_->kind() == TargetKind::Dump) && a_->device() && snapshot &&
                 document_->isCurrent(*snapshot) && !document_->isDragging() && isComparable();
    if (isRunning_) {
        const auto concluding = [this, stop = stop_.get_token()](auto conclude) {
            return [=, this](const auto& result) {
                if (!stop.stop_requested()) {
                    isRunning_ = false;
                    conclude(result);
                    emit changed();
                }
            };
        };
        inBackground(
            Mailbox(this),
            [snapshot, device = *a_->device(), pipeline = document_->pipeline(),
             compare = target_->comparer(), stop = stop_.get_token()] {
                Engine engine(openDevice(device));
                return verdictsOf(compare(engine,
                                          recordRun(engine, snapshot->input->source,
                                                    pipeline.forInput(snapshot->input->file.path), stop),
                                          stop));
            },
            concluding([this](const ModelVerdicts& verdicts) { verdicts_ = verdicts; }),
            concluding([this](const QString& message) { emit target_->failed(message); }));
    }
    if (hadAny || isRunning_) {
        emit changed();
    }
}

}  // namespace tl::ui
