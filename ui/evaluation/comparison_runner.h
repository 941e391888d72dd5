#pragma once

#include <map>

#include "core/compare/comparison.h"
#include "ui/evaluation/comparison_target.h"

namespace tl::ui {

/// The selected stage's A against its B, in the whole tensor or the marked region.
struct Contrast {
    /// Why there are no figures, such as that the shapes differ.
    QString obstacle;
    Region region;
    Measures measures;
    ToleranceSummary tolerance;
    FormDifference form;
};

/// A frame of the signed differences. Its one range is the full scale, from negative to positive.
struct DifferenceMap {
    std::shared_ptr<const Frame> frame;
    /// The differences that it draws, and the largest of them.
    Tensor values;
    double largest = 1;
};

/// Measures on the host how the two sides differ, off the GUI thread, to which it belongs. It hands out only
/// what holds for the present input, devices and steps.
class Differ : public QObject {
    Q_OBJECT
public:
    Differ(Document& document, Side& a, Counterpart& counterpart);

    Counterpart& counterpart() const { return *counterpart_; }

    // These are null until they are known.
    const Contrast* contrast() const;
    /// Where B has steps of its own, and this one is switched on.
    const StepJudgement* judgement(int stage) const;
    std::optional<int> firstDivergentStage() const;

    /// The map is drawn only while it has a gain, which multiplies the differences.
    void setGain(std::optional<double> gain);
    /// It may trail the parameters; `isMapCurrent` tells.
    std::shared_ptr<const Frame> map() const;
    bool isMapCurrent() const;

    bool isSettled() const { return !isMeasuring_ && !isDrawing_; }

signals:
    void changed();

private:
    /// The keys of a stage's results on A and on B.
    using Key = std::pair<Digest, Digest>;

    struct Pair {
        Tensor a;
        Operand b;
        /// Exact, unless B is a file.
        Tolerance tolerance;
        FormDifference form;
    };

    std::optional<Key> keyAt(int stage) const;
    Region region() const;
    void forget();
    void advance();
    void fetchPair(const Key& key);
    void measure();
    void judgeNext();
    void judge(int stage, const Key& key);
    void drawMap();
    /// Drops the call if a side has been replaced meanwhile.
    template <class Work>
    auto unlessStale(Work work);
    /// The same, for the last step of a measurement.
    template <class Work>
    auto concluding(Work work);

    Document* document_;
    Side* a_;
    Counterpart* counterpart_;
    int generation_ = 0;
    bool isMeasuring_ = false;
    bool isDrawing_ = false;

    /// What the two below are about.
    std::optional<Key> key_;
    std::optional<Pair> pair_;
    std::optional<Contrast> contrast_;
    std::optional<Key> mapKey_;
    std::optional<DifferenceMap> map_;
    std::optional<double> gain_;
    /// Nothing where a device failed to give the values.
    std::map<Key, std::optional<StepJudgement>> judgements_;
};

}  // namespace tl::ui
