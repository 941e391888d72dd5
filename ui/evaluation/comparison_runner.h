#pragma once

#include <map>

#include "ui/evaluation/layer_verdicts.h"

namespace tl::ui {

/// The selected node's A against its B, in the whole tensor or the marked region.
struct StepDifference {
    /// Why there are no figures, such as that the shapes differ.
    QString obstacle;
    Region region;
    ErrorMetrics measures;
    ToleranceSummary tolerance;
    FormDifference form;
};

/// A frame of the signed differences. Its one range is the full scale, from negative to positive.
struct DifferenceMap {
    std::shared_ptr<const Frame> frame;
    /// The differences that it draws, and the largest of them.
    Tensor values;
    double largest = 1;
    /// Of the differences in the marked region, or all.
    std::shared_ptr<const RegionStatistics> figures;
};

/// Measures on the host how the two sides differ, off the GUI thread, to which it belongs. It hands out only
/// what holds for the present input, devices and steps.
class ComparisonRunner : public QObject {
    Q_OBJECT
public:
    ComparisonRunner(Document& document, Evaluation& a, ComparisonTarget& comparisonTarget);

    ComparisonTarget& comparisonTarget() const { return *target_; }

    // These are null until they are known.
    const StepDifference* stepDifference() const;
    /// Where B has steps of its own, and this one is switched on.
    const StepVerdict* judgement(int node) const;
    std::optional<int> firstDivergentNode() const;
    /// That of the node or the layer that is on show.
    std::optional<StepVerdict> shownJudgement() const;
    const LayerVerdicts& layers() const { return layers_; }

    /// The map is drawn only while it has a gain, which multiplies the differences.
    void setGain(std::optional<double> gain);
    /// It may trail the parameters; `isMapCurrent` tells.
    std::shared_ptr<const Frame> map() const;
    bool isMapCurrent() const;
    bool drawsMap() const { return gain_.has_value(); }
    std::shared_ptr<const RegionStatistics> mapFigures() const { return map() ? map_->figures : nullptr; }

    bool isSettled() const { return !isMeasuring_ && !isDrawing_ && layers_.isSettled(); }

signals:
    void changed();

private:
    /// The keys of a node's results on A and on B.
    using Key = std::pair<Digest, Digest>;

    struct Pair {
        Tensor a;
        Operand b;
        /// Exact, unless B is a file.
        Tolerance tolerance;
        FormDifference form;
    };

    std::optional<Key> keyAt(int node) const;
    std::optional<Key> shownKey() const;
    Region region() const;
    void forget();
    void advance();
    void fetchPair(const Key& key);
    void measure();
    void judgeNext();
    void judge(int node, const Key& key);
    void drawMap();
    /// Drops the call if a side has been replaced meanwhile.
    template <class Work>
    auto unlessStale(Work work);
    /// The same, for the last step of a measurement.
    template <class Work>
    auto concluding(Work work);

    Document* document_;
    Evaluation* a_;
    ComparisonTarget* target_;
    LayerVerdicts layers_;
    int generation_ = 0;
    bool isMeasuring_ = false;
    bool isDrawing_ = false;

    /// What the two below are about.
    std::optional<Key> key_;
    std::optional<Pair> pair_;
    std::optional<StepDifference> stepDifference_;
    std::optional<Key> mapKey_;
    std::optional<DifferenceMap> map_;
    std::optional<double> gain_;
    /// Nothing where a device failed to give the values.
    std::map<Key, std::optional<StepVerdict>> judgements_;
};

}  // namespace tl::ui
