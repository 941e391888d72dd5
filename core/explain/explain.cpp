#include "core/explain/explain.h"

#include <algorithm>
#include <utility>

#include "core/explain/measurement.h"
#include "core/explain/usual_causes.h"
#include "core/tensor/summary.h"

namespace tl {
namespace {

constexpr std::size_t kMostListed = 5;

/// Keeps the candidates that are worth showing, the best first.
class Shortlist {
public:
    Shortlist(TrialRunner& trials, const Candidate& given, std::function<void(const Explanation&)> progress)
        : trials_(&trials), explanation_{given}, progress_(std::move(progress)) {
        // Against an unrelated picture, the error never falls far below that picture's own deviation.
        const Tensor& file = trials.request().against.tensor;
        deviation_ = summarize(file, file.desc().whole()).total().deviation();
    }

    bool isEmpty() const { return explanation_.candidates.empty(); }
    bool hasMatch() const {
        return !explanation_.candidates.empty() && explanation_.candidates.front().matches();
    }

    Explanation explanation() {
        explanation_.tried = trials_->tried();
        return explanation_;
    }

    /// One that was measured is known to be of this picture, so it need not come as close as a guess.
    void offerMeasured(const Candidate& candidate) { offer(candidate, 0.85); }

    void offer(Candidate candidate, double shareLeft = 0.5) {
        std::vector<Candidate>& all = explanation_.candidates;
        const double closeEnough = shareLeft * std::min(explanation_.given.rmse(), deviation_);
        const auto isSame = [&](const Candidate& other) {
            return std::ranges::equal(other.changes, candidate.changes, {}, &Change::text, &Change::text) ||
                   (other.pipeline == candidate.pipeline && other.rmse() == candidate.rmse());
        };
        const auto place =
            std::ranges::find_if(all, [&](const Candidate& other) { return candidate.isBetterThan(other); });
        const bool isClose = candidate.matches() || candidate.rmse() < closeEnough;
        if (candidate.changes.empty() || !isClose ||
            place - all.begin() >= static_cast<std::ptrdiff_t>(kMostListed) ||
            std::ranges::any_of(all, isSame)) {
            return;
        }
        if (!candidate.matches()) {
            Candidate again = candidate;
            const Trial trial = trials_->judge(again).value();
            candidate.remainder = Remainder::between(trial.result, trial.expected.value());
        }
        all.insert(place, std::move(candidate));
        all.erase(all.begin() + static_cast<std::ptrdiff_t>(std::min(all.size(), kMostListed)), all.end());
        if (progress_) {
            progress_(explanation());
        }
    }

private:
    TrialRunner* trials_;
    Explanation explanation_;
    std::function<void(const Explanation&)> progress_;
    double deviation_ = 0;
};

class Investigation {
public:
    Investigation(TrialRunner& trials, Shortlist& shortlist)
        : trials_(&trials),
          shortlist_(&shortlist),
          given_{.pipeline = trials.request().pipeline},
          chain_(trials.chainOf(given_.pipeline)) {}

    void run() {
        const SearchOption orientation = orientationOption(given_.pipeline.input);
        const Candidate turned = changedBy(given_, {&orientation});
        const bool hasExif =
            trials_->sourceFor(turned.pipeline.input).key != trials_->sourceFor(given_.pipeline.input).key &&
            trials_->chainOf(turned.pipeline).outputAfter(turned.pipeline.steps.size());
        const std::vector<ChainSplit> splits = ChainSplit::allOf(given_.pipeline, chain_);
        // Ignoring the orientation explains as much as a turn does, and says why.
        Closeness closeness = hasExif ? measure(turned, splits.front()) : Closeness::Unrelated;
        closeness = std::max(closeness, measure(given_, splits.front()));
        if (splits.front().kept == 0 && closeness != Closeness::Unrelated && !shortlist_->isEmpty()) {
            return;
        }
        if (!shortlist_->hasMatch() && splits.size() > 1) {
            // Its steps have other numbers, so `alternate` cannot build on it.
            measureCauses(*trials_, given_, splits.back(),
                          [this](const Candidate& each) { shortlist_->offerMeasured(each); });
        }
        if (!shortlist_->hasMatch() || fewestChanges_ > 1) {
            tryUsualCauses(*trials_, given_, searchOptionsOf(given_.pipeline.input, chain_),
                           [this](const Candidate& each) { shortlist_->offer(each); });
        }
        if (!shortlist_->hasMatch()) {
            alternate(splits.front());
        }
    }

private:
    Closeness measure(const Candidate& base, const ChainSplit& split) {
        return measureCauses(*trials_, base, split, [this](const Candidate& candidate) {
            shortlist_->offerMeasured(candidate);
            fewestChanges_ =
                candidate.matches() ? std::min(fewestChanges_, candidate.changes.size()) : fewestChanges_;
            if (!bestMeasured_ || candidate.rmse() < bestMeasured_->rmse()) {
                bestMeasured_ = candidate;
            }
        });
    }

    /// With the measured steps in place, the usual causes in those before them show more clearly. Once they
    /// are mended, the measurement is better too.
    void alternate(const ChainSplit& split) {
        const std::vector<SearchOption> options = settingOptionsOf(std::span(chain_.steps).first(split.kept));
        SearchOptions taken;
        for (int round = 0; round < 3 && bestMeasured_ && !shortlist_->hasMatch(); ++round) {
            const Candidate measured = *bestMeasured_;
            const SearchOptions further = addWhileBetter(*trials_, measured, options);
            if (further.empty()) {
                return;
            }
            for (const SearchOption* option : further) {
                std::erase_if(taken,
                              [&](const SearchOption* earlier) { return earlier->slot == option->slot; });
                taken.push_back(option);
            }
            measure(changedBy(given_, taken), split);
        }
    }

    TrialRunner* trials_;
    Shortlist* shortlist_;
    Candidate given_;
    Chain chain_;
    std::optional<Candidate> bestMeasured_;
    /// Of the measured candidates that match.
    std::size_t fewestChanges_ = Pipeline::kMaxSteps;
};

}  // namespace

std::string Explanation::conclusion() const {
    const Candidate& best = candidates.empty() ? given : candidates.front();
    if (best.matches()) {
        return candidates.empty() ? "The chain already matches the file, so there is nothing to explain."
                                  : "The first candidate below reproduces the file.";
    }
    const std::string rest = best.remainder ? best.remainder->text : "";
    if (candidates.empty()) {
        return "Nothing fits: no crop, turn, tone curve or usual cause comes closer." +
               (rest.empty() ? "" : " The difference is " + rest + ".");
    }
    return "Nothing reproduces the file exactly. What the first candidate below leaves is " + rest + ".";
}

Explanation explain(Engine& engine, const ExplainRequest& request, const std::stop_token& stop,
                    const std::function<void(const Explanation&)>& progress) {
    TrialRunner trials(engine, request, stop);
    const Chain chain = trials.chainOf(request.pipeline);
    chain.output();
    Candidate asRead{.pipeline = request.pipeline};
    const std::optional<Trial> trial = trials.judge(asRead);
    if (!trial) {
        // Running it whole says what is wrong.
        engine.run(trials.sourceFor(request.pipeline.input).tensor, chain);
    }
    // Where the file's shape shows another layout, reading it so is a change, and the chain itself is wrong.
    Candidate given = asRead;
    given.form.hasOtherLayout = !std::exchange(given.changes, {}).empty();
    if (given.matches()) {
        return {given, {}, trials.tried()};
    }
    if (!asRead.matches() && trial.value().expected) {
        given.remainder = Remainder::between(trial->result, *trial->expected);
    }
    Shortlist shortlist(trials, given, progress);
    if (!request.pipeline.steps.empty()) {
        shortlist.offer(asRead);
    }
    Investigation(trials, shortlist).run();
    shortlist.offer(asRead);
    return shortlist.explanation();
}

}  // namespace tl
