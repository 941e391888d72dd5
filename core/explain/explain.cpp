#include "core/explain/explain.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/devices/common/stop.h"
#include "core/explain/search_space.h"
#include "core/pipeline/asset_store.h"

namespace tl {
namespace {

constexpr std::size_t kMostListed = 5;
/// A further change must at least halve the error to be worth naming.
constexpr double kGainPerChange = 2;
/// The elements that the search for pairs may go through, and the pairs that it tries in any case.
constexpr double kPairBudget = 1e9;
constexpr double kLeastPairs = 300;

struct ScoredCandidate {
    Candidate candidate;
    std::vector<const SearchOption*> options;
};

class CandidateRunner {
public:
    CandidateRunner(Engine& engine, const ExplainRequest& request, std::stop_token stop)
        : engine_(&engine), request_(&request), stop_(std::move(stop)) {}

    Chain chainOf(const Pipeline& pipeline) {
        return Chain::prepare(pipeline.forInput(request_->input.path),
                              sourceFor(pipeline.input).tensor.desc(), assets_);
    }

    /// Nothing where the changed chain cannot run, or has run before.
    std::optional<ScoredCandidate> run(std::vector<const SearchOption*> options) {
        throwIfStopped(stop_);
        ScoredCandidate finding{{.pipeline = request_->pipeline}, options};
        Candidate& candidate = finding.candidate;
        std::ranges::sort(options, {}, &SearchOption::order);
        for (const SearchOption* option : options) {
            option->apply(candidate);
            candidate.changes.push_back(option->change);
        }
        const Chain chain = chainOf(candidate.pipeline);
        const std::vector<Result> results =
            engine_->evaluate(sourceFor(candidate.pipeline.input), chain, stop_);
        const Result& result = results.back();
        if (!result.tensor ||
            !seen_.insert(result.key.then(candidate.againstLayout.value_or(Layout()).name())).second) {
            return std::nullopt;
        }
        const TensorDesc& desc = result.tensor->desc();
        const Reading& against =
            againstFor(desc, candidate.againstLayout ? candidate.againstLayout : request_->order);
        if (against.values.tensor.desc().size != desc.size) {
            return finding;
        }
        if (against.otherLayout) {
            candidate.againstLayout = against.otherLayout;
            candidate.changes.push_back(layoutChange(*against.otherLayout));
        }
        const auto valuesAt = [&](int number) { return engine_->device().valuesOf(*results[number].tensor); };
        const Operand values = engine_->device().valuesOf(*result.tensor);
        const Tolerance tolerance =
            fileTolerance(values, against.values, derivationOf(chain.steps, valuesAt), request_->tolerance);
        candidate.difference = difference(values, against.values, tolerance, Counting::VerdictOnly);
        candidate.form.hasOtherType = values.typeName() != against.values.typeName();
        return finding;
    }

private:
    const KeyedTensor& sourceFor(const InputOptions& options) {
        std::optional<KeyedTensor>& source = sources_.at(options.storedOrientation ? 1 : 0);
        return source ? *source : source.emplace(loadInput(request_->input, options).tensor);
    }

    struct Reading {
        /// In the result's layout, where their sizes allow.
        Operand values;
        /// Set where the file's shape shows a layout that is not the result's.
        std::optional<Layout> otherLayout;
    };

    const Reading& againstFor(const TensorDesc& result, const std::optional<Layout>& layout) {
        const std::string key = result.text() + (layout ? layout->name() : "");
        if (!against_.contains(key)) {
            const auto [values, hasOtherLayout] = readAgainst(request_->against, result, layout);
            const TensorDesc& desc = values.tensor.desc();
            against_.emplace(key,
                             Reading{desc.size == result.size ? values.withLayout(result.layout) : values,
                                     hasOtherLayout ? std::optional(desc.layout) : std::nullopt});
        }
        return against_.at(key);
    }

    Engine* engine_;
    const ExplainRequest* request_;
    std::stop_token stop_;
    AssetStore assets_;
    std::array<std::optional<KeyedTensor>, 2> sources_;
    std::map<std::string, Reading> against_;
    std::set<Digest> seen_;
};

/// Lower is better.
std::tuple<bool, double, std::size_t> rankOf(const ScoredCandidate& finding) {
    const Candidate& candidate = finding.candidate;
    return {!candidate.matches(), candidate.rmse() * std::pow(kGainPerChange, candidate.changes.size()),
            candidate.changes.size()};
}

bool isIdentical(const Candidate& candidate) {
    return candidate.difference && candidate.difference->mismatches == 0;
}

/// A pair must gain on each of its two changes alone.
bool isRedundant(const ScoredCandidate& pair, const std::vector<ScoredCandidate>& singles) {
    return std::ranges::any_of(singles, [&](const ScoredCandidate& single) {
        return std::ranges::count(pair.options, single.options.front()) > 0 &&
               pair.candidate.rmse() * kGainPerChange >= single.candidate.rmse() &&
               pair.candidate.matches() == single.candidate.matches();
    });
}

/// The most promising single changes get their partners first. After an exact match, no other gets any.
std::vector<ScoredCandidate> searchPairs(CandidateRunner& trials, const std::vector<ScoredCandidate>& singles,
                                         double budget, const std::function<void()>& count) {
    std::vector<ScoredCandidate> pairs;
    for (auto first = singles.begin(); first != singles.end() && budget > 0; ++first) {
        for (auto second = first + 1; second != singles.end(); ++second, --budget) {
            const std::vector both{first->options.front(), second->options.front()};
            std::optional<ScoredCandidate> pair =
                both[0]->slot != both[1]->slot ? trials.run(both) : std::nullopt;
            count();
            if (pair && !isRedundant(*pair, singles)) {
                budget = isIdentical(pair->candidate) ? 0 : budget;
                pairs.push_back(std::move(*pair));
            }
        }
    }
    return pairs;
}

}  // namespace

double Candidate::rmse() const {
    return difference ? difference->rmse() : HUGE_VAL;
}

std::string Candidate::errorText() const {
    if (!difference || difference->mismatches == 0) {
        return std::string(difference ? form.wordsFor(*difference) : "the shapes differ");
    }
    return fmt::format("{}, largest difference {:.3g}, RMSE {:.3g}", form.wordsFor(*difference),
                       difference->maxAbs, rmse());
}

std::string Explanation::conclusion() const {
    if (candidates.empty() && given.matches()) {
        return "The chain already matches the file, so there is nothing to explain.";
    }
    if (candidates.empty()) {
        return fmt::format("Nothing fits: none of {} usual causes and pairs of them comes close.", tried);
    }
    if (given.matches()) {
        return "The chain matches the file within tolerance, and the first change below gives the very "
               "same values.";
    }
    return candidates.front().matches() ? "The first change below reproduces the file."
                                        : "Nothing reproduces the file, but these changes come closer.";
}

Explanation explain(Engine& engine, const ExplainRequest& request, const std::stop_token& stop,
                    const std::function<void(int)>& progress) {
    CandidateRunner trials(engine, request, stop);
    const Chain chain = trials.chainOf(request.pipeline);
    chain.output();
    const std::optional<ScoredCandidate> given = trials.run({});
    if (!given) {
        // Running it whole says what is wrong.
        engine.run(loadInput(request.input, request.pipeline.input).tensor, chain);
    }
    Explanation explanation{given.value().candidate};
    if (!explanation.given.changes.empty()) {
        // The file's shape shows another layout, which is a change of its own in every candidate.
        if (explanation.given.matches()) {
            explanation.candidates.push_back(explanation.given);
        }
        explanation.given.changes.clear();
        explanation.given.form.hasOtherLayout = true;
    }
    if (isIdentical(explanation.given) || !explanation.candidates.empty()) {
        return explanation;
    }

    const auto count = [&] {
        ++explanation.tried;
        if (progress) {
            progress(explanation.tried);
        }
    };
    const std::vector<SearchOption> options = searchOptionsOf(request, chain);
    std::vector<ScoredCandidate> findings;
    for (const SearchOption& option : options) {
        if (std::optional<ScoredCandidate> single = trials.run({&option})) {
            findings.push_back(std::move(*single));
        }
        count();
    }
    std::ranges::stable_sort(findings, {}, rankOf);
    if (!explanation.given.matches() && !findings.empty() && !isIdentical(findings.front().candidate)) {
        const auto elements = static_cast<double>(chain.input.elementCount() + chain.output().elementCount());
        std::ranges::move(searchPairs(trials, findings, std::max(kLeastPairs, kPairBudget / elements), count),
                          std::back_inserter(findings));
        std::ranges::stable_sort(findings, {}, rankOf);
    }

    // Against an unrelated picture, the error never falls far below that picture's own deviation.
    const Tensor& against = request.against.tensor;
    const double closeEnough =
        std::min(explanation.given.rmse(), summarize(against, against.desc().whole()).total().deviation()) /
        kGainPerChange;
    for (const ScoredCandidate& finding : findings) {
        const Candidate& candidate = finding.candidate;
        const bool isWorthListing = explanation.given.matches()
                                        ? isIdentical(candidate)
                                        : candidate.matches() || candidate.rmse() < closeEnough;
        if (isWorthListing && explanation.candidates.size() < kMostListed) {
            explanation.candidates.push_back(candidate);
        }
    }
    return explanation;
}

}  // namespace tl
