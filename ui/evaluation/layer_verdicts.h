#pragma once

#include "ui/evaluation/comparison_target.h"

namespace tl::ui {

/// Compares the layers of the chain's models with B's, in the background and on a device of its own, so that
/// the pictures need not wait. It belongs to the GUI thread.
class LayerVerdicts : public QObject {
    Q_OBJECT
public:
    LayerVerdicts(Document& document, const Evaluation& a, ComparisonTarget& target);
    ~LayerVerdicts() override { stop_.request_stop(); }

    // These two are null until they are known for the present chain, and where that node is no model.
    const LayerComparison* layersAt(int node) const;
    const StepVerdict* verdictAt(int node) const;

    bool isSettled() const { return !isRunning_; }

signals:
    void changed();

private:
    struct ModelVerdict {
        LayerComparison layers;
        StepVerdict whole;
    };
    using ModelVerdicts = std::map<int, ModelVerdict>;

    static ModelVerdicts verdictsOf(const Comparison& comparison);
    void restart();

    Document* document_;
    const Evaluation* a_;
    ComparisonTarget* target_;
    std::stop_source stop_;
    bool isRunning_ = false;
    ModelVerdicts verdicts_;
};

}  // namespace tl::ui
