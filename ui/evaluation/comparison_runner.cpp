#include "ui/evaluation/comparison_runner.h"

#include "core/base/errors.h"
#include "core/ops/view/difference_map.h"
#include "ui/document/document.h"
#include "ui/evaluation/result_inspector.h"

namespace tl::ui {
namespace {

Tensor hostCopy(Engine& engine, const SharedDeviceTensor& tensor) {
    return engine.device().valuesOf(*tensor);
}

Frame frameOf(const Tensor& differences, const ResultId& id, const ViewSettings& settings,
              const Viewport& viewport, double fullScale) {
    const View view{Mosaic(differences.desc(), settings), viewport, {{-fullScale, fullScale}}};
    std::vector<Patch> patches;
    if (viewport.zoom >= kZoomWithValues) {
        for (const VisibleCell& visible : visibleCells(view.mosaic, viewport)) {
            patches.push_back({visible.region, differences.cropped(visible.region)});
        }
    }
    return {id, settings, view,
            imageOf(renderDifference(differences, view, fullScale))
                .convertToFormat(QImage::Format_ARGB32_Premultiplied),
            patches};
}

std::shared_ptr<const RegionStatistics> figuresOf(const Tensor& differences, const ResultId& id,
                                                  const Region& region, double largest) {
    const Summary summary = summarize(differences, region);
    return std::make_shared<const RegionStatistics>(
        RegionStatistics{id, differences.desc(), region, summary,
                         histogram(differences, region, {-largest, largest}), summary.total()});
}

}  // namespace

template <class Work>
auto ComparisonRunner::unlessStale(Work work) {
    return [this, work = std::move(work), generation = generation_](const auto& result) {
        if (generation == generation_) {
            work(result);
        }
    };
}

template <class Work>
auto ComparisonRunner::concluding(Work work) {
    return unlessStale([this, work](const auto& result) {
        isMeasuring_ = false;
        work(result);
        advance();
    });
}

ComparisonRunner::ComparisonRunner(Document& document, Evaluation& a, ComparisonTarget& comparisonTarget)
    : document_(&document), a_(&a), target_(&comparisonTarget), layers_(document, a, comparisonTarget) {
    connect(&layers_, &LayerVerdicts::changed, this, &ComparisonRunner::changed);
    for (const Evaluation* side : {&a, &comparisonTarget.side()}) {
        connect(side, &Evaluation::deviceChanged, this, &ComparisonRunner::forget);
        connect(side, &Evaluation::reportChanged, this, &ComparisonRunner::advance);
    }
    connect(&comparisonTarget, &ComparisonTarget::toleranceChanged, this, [this] {
        forget();
        advance();
    });
    connect(&document, &Document::viewChanged, this, &ComparisonRunner::advance);
    connect(&document, &Document::viewRequestChanged, this, [this, last = ViewRequest()]() mutable {
        const ViewRequest before = std::exchange(last, document_->viewRequest());
        if (before.camera != last.camera || before.region != last.region) {
            advance();
        }
    });
}

std::optional<ComparisonRunner::Key> ComparisonRunner::keyAt(int node) const {
    const Evaluation& b = target_->side();
    if (!a_->isCurrent(node) || !b.isCurrent(node) || a_->report()->snapshot != b.report()->snapshot ||
        !a_->node(node)->result.tensor || !b.node(node)->result.tensor) {
        return std::nullopt;
    }
    return Key{a_->node(node)->result.key, b.node(node)->result.key};
}

std::optional<ComparisonRunner::Key> ComparisonRunner::shownKey() const {
    const Evaluation& b = target_->side();
    if (a_->shownResult() == nullptr || b.shownResult() == nullptr ||
        a_->report()->snapshot != b.report()->snapshot) {
        return std::nullopt;
    }
    return Key{a_->shownResult()->key, b.shownResult()->key};
}

std::optional<StepVerdict> ComparisonRunner::shownJudgement() const {
    if (document_->shownLayer().empty()) {
        const StepVerdict* found = judgement(document_->shown());
        return found ? std::optional(*found) : std::nullopt;
    }
    const LayerComparison* model = layers_.layersAt(document_->shown());
    const LayerVerdict* found = model ? model->find(document_->shownLayer()) : nullptr;
    return found ? std::optional(StepVerdict{found->chained, found->own, found->tolerance}) : std::nullopt;
}

Region ComparisonRunner::region() const {
    return document_->viewRequest().regionIn(pair_->a.desc()).value_or(pair_->a.desc().whole());
}

const StepDifference* ComparisonRunner::stepDifference() const {
    const bool holds =
        stepDifference_ && shownKey() == key_ && (!pair_ || stepDifference_->region == region());
    return holds ? &*stepDifference_ : nullptr;
}

const StepVerdict* ComparisonRunner::judgement(int node) const {
    if (const StepVerdict* model = layers_.verdictAt(node)) {
        return model;
    }
    const std::optional<Key> key =
        node > 0 && !judgements_.empty() && document_->stepAt(node).isEnabled() ? keyAt(node) : std::nullopt;
    const auto found = key ? judgements_.find(*key) : judgements_.end();
    return found != judgements_.end() && found->second ? &*found->second : nullptr;
}

std::optional<int> ComparisonRunner::firstDivergentNode() const {
    for (int node = 1; node <= document_->lastNode(); ++node) {
        if (const StepVerdict* found = judgement(node);
            found != nullptr && found->own.verdict() == Verdict::Different) {
            return node;
        }
    }
    return std::nullopt;
}

void ComparisonRunner::setGain(std::optional<double> gain) {
    gain_ = gain;
    advance();
    emit changed();
}

bool ComparisonRunner::isMapCurrent() const {
    return map_ && shownKey() == mapKey_;
}

std::shared_ptr<const Frame> ComparisonRunner::map() const {
    if (!map_) {
        return nullptr;
    }
    const ResultId& id = map_->frame->id;
    const bool trails = id.node == document_->shown() && id.layer == document_->shownLayer() && !shownKey() &&
                        a_->frame() && target_->side().frame() &&
                        document_->isDescribedBy(id.snapshot.get(), id.node);
    return isMapCurrent() || trails ? map_->frame : nullptr;
}

void ComparisonRunner::forget() {
    ++generation_;
    isMeasuring_ = isDrawing_ = false;
    key_.reset();
    pair_.reset();
    stepDifference_.reset();
    map_.reset();
    judgements_.clear();
    emit changed();
}

void ComparisonRunner::advance() {
    if (!target_->isChosen()) {
        return;
    }
    const std::optional<Key> key = shownKey();
    if (!isDrawing_ && gain_ && key && key == key_ && pair_) {
        drawMap();
    }
    if (!isMeasuring_) {
        if (key && key != key_) {
            fetchPair(*key);
        } else if (key && stepDifference() == nullptr) {
            measure();
        } else if (target_->origin()) {
            judgeNext();
        }
    }
    emit changed();
}

void ComparisonRunner::fetchPair(const Key& key) {
    const SharedDeviceTensor a = a_->shownResult()->tensor;
    const SharedDeviceTensor b = target_->side().shownResult()->tensor;
    const auto file = target_->kind() == TargetKind::File ? target_->values() : nullptr;
    const ToleranceOverride chosen = target_->tolerance();
    const auto report = std::make_shared<const RunStatus>(*a_->report());
    // The steps that made a layer are not the chain's.
    const int node = document_->shownLayer().empty() ? document_->shown() : 0;
    const auto refuse = concluding([this, key](const QString& message) {
        key_ = key;
        pair_.reset();
        stepDifference_ = StepDifference{message};
    });
    const auto take = concluding([this, key](const Pair& pair) {
        key_ = key;
        pair_ = pair;
        stepDifference_.reset();
    });
    isMeasuring_ = true;
    target_->side().ask(
        this,
        [b, desc = a->desc()](Engine& engine, Inspector& /*inspector*/) {
            requireSameSize(desc, b->desc());
            return hostCopy(engine, b);
        },
        unlessStale([=, this](const Tensor& valuesOfB) {
            a_->ask(
                this,
                [=](Engine& engine, Inspector& /*inspector*/) {
                    const Tensor valuesOfA = hostCopy(engine, a);
                    if (!file) {
                        return Pair{valuesOfA, valuesOfB};
                    }
                    const auto derivation = derivationOf(
                        std::span(report->snapshot->chain.steps).first(node),
                        [&](int number) { return hostCopy(engine, report->nodes[number].result.tensor); });
                    const auto [expected, tolerance] =
                        readForComparison(valuesOfA, derivation, *file, {chosen});
                    return Pair{valuesOfA, expected.values, tolerance, expected.formAgainst(valuesOfA)};
                },
                take, refuse);
        }),
        refuse);
}

void ComparisonRunner::measure() {
    isMeasuring_ = true;
    inBackground(
        Mailbox(this),
        [pair = *pair_, region = region()] {
            Tolerance inRegion = pair.tolerance;
            if (inRegion.allows) {
                inRegion.allows = [&](Mismatch found) {
                    found.at = found.at + region.origin;
                    return pair.tolerance.allows(found);
                };
            }
            StepDifference found{{},
                                 region,
                                 ErrorMetrics::of(pair.a.cropped(region), pair.b.cropped(region), inRegion),
                                 inRegion.summary(),
                                 pair.form};
            found.measures.difference.worst = found.measures.difference.worst + region.origin;
            return found;
        },
        concluding([this](const StepDifference& found) { stepDifference_ = found; }),
        concluding([this, region = region()](const QString& message) {
            stepDifference_ = StepDifference{message, region};
        }));
}

void ComparisonRunner::judgeNext() {
    constexpr std::size_t kMostRemembered = 2 * Pipeline::kMaxSteps;
    if (judgements_.size() > kMostRemembered) {
        judgements_.clear();
    }
    for (int node = 1; node <= document_->lastNode(); ++node) {
        if (document_->stepAt(node).isEnabled() && !document_->stepAt(node).isModel() && keyAt(node) &&
            !judgements_.contains(*keyAt(node))) {
            judge(node, *keyAt(node));
            return;
        }
    }
}

void ComparisonRunner::judge(int node, const Key& key) {
    struct Evidence {
        std::vector<Tensor> inputs;
        Tensor b;
        std::optional<Tensor> a;
        std::optional<Tensor> alone;
    };
    const ChainStep step = a_->report()->snapshot->chain.steps[node - 1];
    const bool inherits = std::ranges::any_of(step.inputs, [this](int input) {
        return input > 0 && (judgement(input) == nullptr || judgement(input)->chained.mismatches > 0);
    });
    const Evaluation& b = target_->side();

    const auto giveUp = concluding([this, key](const QString& message) {
        judgements_[key] = std::nullopt;
        emit target_->failed(message);
    });
    const auto weigh = unlessStale([=, this, typeOfA = a_->device()->type, typeOfB = target_->origin()->type,
                                    chosen = target_->tolerance()](const Evidence& seen) {
        inBackground(
            Mailbox(this),
            [=] {
                return judgeStep(*seen.a, seen.alone, seen.b,
                                 toleranceBetween(typeOfA, typeOfB, step, seen.inputs, seen.b, chosen));
            },
            concluding([this, key](const StepVerdict& found) { judgements_[key] = found; }), giveUp);
    });
    const auto askA = unlessStale([=, this, output = a_->node(node)->result.tensor](const Evidence& seen) {
        a_->ask(
            this,
            [=](Engine& engine, Inspector& /*inspector*/) {
                return Evidence{seen.inputs, seen.b, hostCopy(engine, output),
                                inherits ? std::optional(runAlone(engine, step, seen.inputs)) : std::nullopt};
            },
            weigh, giveUp);
    });
    DeviceInputs inputs;
    std::ranges::transform(step.inputs, std::back_inserter(inputs),
                           [&](int input) { return b.node(input)->result.tensor; });
    isMeasuring_ = true;
    target_->side().ask(
        this,
        [inputs, output = b.node(node)->result.tensor](Engine& engine, Inspector& /*inspector*/) {
            return Evidence{engine.device().valuesOf(inputs), hostCopy(engine, output)};
        },
        askA, giveUp);
}

void ComparisonRunner::drawMap() {
    const ViewSettings settings = document_->view();
    const Viewport viewport = document_->viewRequest().camera.viewportOn(Mosaic(pair_->a.desc(), settings));
    const std::optional<DifferenceMap> known = mapKey_ == key_ ? map_ : std::nullopt;
    if (known && known->frame->settings == settings && known->frame->view.viewport == viewport &&
        known->figures->region == region() &&
        known->frame->view.ranges.front().high == known->largest / *gain_) {
        return;
    }
    isDrawing_ = true;
    inBackground(
        Mailbox(this),
        [=, pair = *pair_, gain = *gain_, region = region(),
         id = ResultId{a_->report()->snapshot, document_->shown(), {}, document_->shownLayer()}] {
            const Tensor values = known ? known->values : signedDifference(pair.a, pair.b);
            const double largest = known ? known->largest : largestDifference(values);
            return DifferenceMap{
                std::make_shared<const Frame>(frameOf(values, id, settings, viewport, largest / gain)),
                values, largest,
                known && known->figures->region == region ? known->figures
                                                          : figuresOf(values, id, region, largest)};
        },
        unlessStale([this, key = key_](const DifferenceMap& drawn) {
            isDrawing_ = false;
            map_ = drawn;
            mapKey_ = key;
            advance();
        }),
        unlessStale([this](const QString& message) {
            isDrawing_ = false;
            gain_.reset();
            emit target_->failed(message);
        }));
}

}  // namespace tl::ui
