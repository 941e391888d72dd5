#include "ui/evaluation/comparison_runner.h"

#include "core/base/errors.h"
#include "core/ops/view/difference_map.h"
#include "ui/document/document.h"
#include "ui/evaluation/result_inspector.h"

namespace tl::ui {
namespace {

Tensor hostCopy(Engine& engine, const Resident& tensor) {
    return engine.device().valuesOf(*tensor);
}

Frame frameOf(const Tensor& differences, const Subject& subject, const ViewSettings& settings,
              const Viewport& viewport, double fullScale) {
    const View view{Mosaic(differences.desc(), settings), viewport, {{-fullScale, fullScale}}};
    std::vector<Patch> patches;
    if (viewport.zoom >= kZoomWithValues) {
        for (const VisibleCell& visible : visibleCells(view.mosaic, viewport)) {
            patches.push_back({visible.region, differences.cropped(visible.region)});
        }
    }
    return {subject, settings, view,
            imageOf(renderDifference(differences, view, fullScale))
                .convertToFormat(QImage::Format_ARGB32_Premultiplied),
            patches};
}

}  // namespace

template <class Work>
auto Differ::unlessStale(Work work) {
    return [this, work = std::move(work), generation = generation_](const auto& result) {
        if (generation == generation_) {
            work(result);
        }
    };
}

template <class Work>
auto Differ::concluding(Work work) {
    return unlessStale([this, work](const auto& result) {
        isMeasuring_ = false;
        work(result);
        advance();
    });
}

Differ::Differ(Document& document, Side& a, Counterpart& counterpart)
    : document_(&document), a_(&a), counterpart_(&counterpart) {
    for (const Side* side : {&a, &counterpart.side()}) {
        connect(side, &Side::deviceChanged, this, &Differ::forget);
        connect(side, &Side::reportChanged, this, &Differ::advance);
    }
    connect(&document, &Document::viewChanged, this, &Differ::advance);
    connect(&document, &Document::gazeChanged, this, [this, last = Gaze()]() mutable {
        const Gaze before = std::exchange(last, document_->gaze());
        if (before.camera != last.camera || before.region != last.region) {
            advance();
        }
    });
}

std::optional<Differ::Key> Differ::keyAt(int stage) const {
    const Side& b = counterpart_->side();
    if (!a_->isCurrent(stage) || !b.isCurrent(stage) || a_->report()->snapshot != b.report()->snapshot ||
        !a_->stage(stage)->result.tensor || !b.stage(stage)->result.tensor) {
        return std::nullopt;
    }
    return Key{a_->stage(stage)->result.key, b.stage(stage)->result.key};
}

Region Differ::region() const {
    return document_->gaze().regionIn(pair_->a.desc()).value_or(pair_->a.desc().whole());
}

const Contrast* Differ::contrast() const {
    const bool holds =
        contrast_ && keyAt(document_->selected()) == key_ && (!pair_ || contrast_->region == region());
    return holds ? &*contrast_ : nullptr;
}

const StepJudgement* Differ::judgement(int stage) const {
    const std::optional<Key> key =
        stage > 0 && document_->stepAt(stage).isEnabled() ? keyAt(stage) : std::nullopt;
    const auto found = key ? judgements_.find(*key) : judgements_.end();
    return found != judgements_.end() && found->second ? &*found->second : nullptr;
}

std::optional<int> Differ::firstDivergentStage() const {
    for (int stage = 1; stage <= document_->lastStage(); ++stage) {
        if (const StepJudgement* found = judgement(stage);
            found != nullptr && found->own.verdict() == Verdict::Different) {
            return stage;
        }
    }
    return std::nullopt;
}

void Differ::setGain(std::optional<double> gain) {
    gain_ = gain;
    advance();
}

bool Differ::isMapCurrent() const {
    return map_ && keyAt(document_->selected()) == mapKey_;
}

std::shared_ptr<const Frame> Differ::map() const {
    if (!map_) {
        return nullptr;
    }
    const Subject& subject = map_->frame->subject;
    const bool trails = subject.stage == document_->selected() && !keyAt(subject.stage) && a_->frame() &&
                        counterpart_->side().frame() &&
                        document_->isDescribedBy(subject.snapshot.get(), subject.stage);
    return isMapCurrent() || trails ? map_->frame : nullptr;
}

void Differ::forget() {
    ++generation_;
    isMeasuring_ = isDrawing_ = false;
    key_.reset();
    pair_.reset();
    contrast_.reset();
    map_.reset();
    judgements_.clear();
    emit changed();
}

void Differ::advance() {
    if (!counterpart_->isChosen()) {
        return;
    }
    const std::optional<Key> key = keyAt(document_->selected());
    if (!isDrawing_ && gain_ && key && key == key_ && pair_) {
        drawMap();
    }
    if (!isMeasuring_) {
        if (key && key != key_) {
            fetchPair(*key);
        } else if (key && contrast() == nullptr) {
            measure();
        } else if (counterpart_->origin()) {
            judgeNext();
        }
    }
    emit changed();
}

void Differ::fetchPair(const Key& key) {
    const Resident a = a_->stage(document_->selected())->result.tensor;
    const Resident b = counterpart_->side().stage(document_->selected())->result.tensor;
    const auto file = counterpart_->kind() == CounterpartKind::File ? counterpart_->values() : nullptr;
    const auto report = std::make_shared<const Report>(*a_->report());
    const int stage = document_->selected();
    const auto refuse = concluding([this, key](const QString& message) {
        key_ = key;
        pair_.reset();
        contrast_ = Contrast{message};
    });
    const auto take = concluding([this, key](const Pair& pair) {
        key_ = key;
        pair_ = pair;
        contrast_.reset();
    });
    isMeasuring_ = true;
    counterpart_->side().ask(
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
                    const Expected expected = readAgainst(*file, a->desc());
                    const auto derivation = derivationOf(
                        std::span(report->snapshot->chain.steps).first(stage),
                        [&](int number) { return hostCopy(engine, report->stages[number].result.tensor); });
                    return Pair{valuesOfA, expected.values,
                                fileTolerance(valuesOfA, expected.values, derivation),
                                expected.formAgainst(valuesOfA)};
                },
                take, refuse);
        }),
        refuse);
}

void Differ::measure() {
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
            Contrast found{{},
                           region,
                           Measures::of(pair.a.cropped(region), pair.b.cropped(region), inRegion),
                           inRegion.summary(),
                           pair.form};
            found.measures.difference.worst = found.measures.difference.worst + region.origin;
            return found;
        },
        concluding([this](const Contrast& found) { contrast_ = found; }),
        concluding(
            [this, region = region()](const QString& message) { contrast_ = Contrast{message, region}; }));
}

void Differ::judgeNext() {
    constexpr std::size_t kMostRemembered = 2 * Pipeline::kMaxSteps;
    if (judgements_.size() > kMostRemembered) {
        judgements_.clear();
    }
    for (int stage = 1; stage <= document_->lastStage() && keyAt(stage); ++stage) {
        if (document_->stepAt(stage).isEnabled() && !judgements_.contains(*keyAt(stage))) {
            judge(stage, *keyAt(stage));
            return;
        }
    }
}

void Differ::judge(int stage, const Key& key) {
    struct Evidence {
        Tensor input;
        Tensor b;
        std::optional<Tensor> a;
        std::optional<Tensor> alone;
    };
    int earlier = stage - 1;
    while (earlier > 0 && !document_->stepAt(earlier).isEnabled()) {
        --earlier;
    }
    const bool inherits =
        earlier > 0 && (judgement(earlier) == nullptr || judgement(earlier)->chained.mismatches > 0);
    const ChainStep step = a_->report()->snapshot->chain.steps[stage - 1];
    const Side& b = counterpart_->side();

    const auto giveUp = concluding([this, key](const QString& message) {
        judgements_[key] = std::nullopt;
        emit counterpart_->failed(message);
    });
    const auto weigh = unlessStale([=, this, typeOfA = a_->device()->type,
                                    typeOfB = counterpart_->origin()->type](const Evidence& seen) {
        inBackground(
            Mailbox(this),
            [=] {
                return judgeStep(*seen.a, seen.alone, seen.b,
                                 toleranceBetween(typeOfA, typeOfB, step, seen.input, seen.b));
            },
            concluding([this, key](const StepJudgement& found) { judgements_[key] = found; }), giveUp);
    });
    const auto askA = unlessStale([=, this, output = a_->stage(stage)->result.tensor](const Evidence& seen) {
        a_->ask(
            this,
            [=](Engine& engine, Inspector& /*inspector*/) {
                return Evidence{seen.input, seen.b, hostCopy(engine, output),
                                inherits ? std::optional(runAlone(engine, step, seen.input)) : std::nullopt};
            },
            weigh, giveUp);
    });
    isMeasuring_ = true;
    counterpart_->side().ask(
        this,
        [input = b.stage(stage - 1)->result.tensor, output = b.stage(stage)->result.tensor](
            Engine& engine, Inspector& /*inspector*/) {
            return Evidence{hostCopy(engine, input), hostCopy(engine, output)};
        },
        askA, giveUp);
}

void Differ::drawMap() {
    const ViewSettings settings = document_->view();
    const Viewport viewport = document_->gaze().camera.viewportOn(Mosaic(pair_->a.desc(), settings));
    const std::optional<DifferenceMap> known = mapKey_ == key_ ? map_ : std::nullopt;
    if (known && known->frame->settings == settings && known->frame->view.viewport == viewport &&
        known->frame->view.ranges.front().high == known->largest / *gain_) {
        return;
    }
    isDrawing_ = true;
    inBackground(
        Mailbox(this),
        [=, pair = *pair_, gain = *gain_, subject = Subject{a_->report()->snapshot, document_->selected()}] {
            const Tensor values = known ? known->values : signedDifference(pair.a, pair.b);
            const double largest = known ? known->largest : largestDifference(values);
            return DifferenceMap{
                std::make_shared<const Frame>(frameOf(values, subject, settings, viewport, largest / gain)),
                values, largest};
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
            emit counterpart_->failed(message);
        }));
}

}  // namespace tl::ui
