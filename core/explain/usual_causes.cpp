#include "core/explain/usual_causes.h"

#include <algorithm>
#include <set>

namespace tl {
namespace {

/// The elements that the search for pairs may go through, and the pairs that it tries in any case.
constexpr double kPairBudget = 4e7;
constexpr double kLeastPairs = 40;

struct Attempt {
    Candidate candidate;
    SearchOptions options;
};

bool isBetterAttempt(const Attempt& a, const Attempt& b) {
    return a.candidate.isBetterThan(b.candidate);
}

bool canJoin(const SearchOptions& taken, const SearchOption& option) {
    return std::ranges::none_of(taken, [&](const SearchOption* other) { return other->slot == option.slot; });
}

}  // namespace

Candidate changedBy(Candidate base, SearchOptions options) {
    std::ranges::sort(options, {}, &SearchOption::order);
    for (const SearchOption* option : options) {
        option->apply(base);
        base.changes.push_back(option->change);
    }
    return base;
}

SearchOptions addWhileBetter(TrialRunner& trials, const Candidate& base,
                             const std::vector<SearchOption>& options, SearchOptions taken) {
    Attempt best{changedBy(base, taken), taken};
    trials.judge(best.candidate);
    do {
        taken = best.options;
        const double toBeat = 0.9 * best.candidate.rmse();
        for (const SearchOption& option : options) {
            if (best.candidate.matches() || !canJoin(taken, option)) {
                continue;
            }
            Attempt attempt{{}, taken};
            attempt.options.push_back(&option);
            attempt.candidate = changedBy(base, attempt.options);
            if (trials.judge(attempt.candidate) &&
                attempt.candidate.rmse() < std::min(toBeat, best.candidate.rmse())) {
                best = attempt;
            }
        }
    } while (best.options != taken);
    return taken;
}

void tryUsualCauses(TrialRunner& trials, const Candidate& base, const std::vector<SearchOption>& options,
                    const std::function<void(const Candidate&)>& offer) {
    std::set<Digest> seen;
    double elements = 0;
    const auto attempt = [&](const SearchOptions& chosen) -> std::optional<Attempt> {
        Attempt made{changedBy(base, chosen), chosen};
        const std::optional<Trial> trial = trials.judge(made.candidate);
        if (!trial || !seen.insert(trial->key).second) {
            return std::nullopt;
        }
        elements = std::max(elements, static_cast<double>(trial->result.desc().elementCount()));
        return made;
    };
    attempt({});
    std::vector<Attempt> singles;
    for (const SearchOption& option : options) {
        if (std::optional<Attempt> single = attempt({&option})) {
            offer(singles.emplace_back(std::move(*single)).candidate);
        }
    }
    if (singles.empty()) {
        return;
    }
    // The most promising single changes get their partners first.
    std::ranges::stable_sort(singles, isBetterAttempt);
    Attempt best = singles.front();
    elements += static_cast<double>(trials.sourceFor(base.pipeline.input).tensor.desc().elementCount());
    double budget = std::max(kLeastPairs, kPairBudget / elements);
    for (auto first = singles.begin(); first != singles.end() && budget > 0 && !best.candidate.matches();
         ++first) {
        for (auto second = first + 1; second != singles.end(); ++second, --budget) {
            const std::optional<Attempt> pair = canJoin(first->options, *second->options[0])
                                                    ? attempt({first->options[0], second->options[0]})
                                                    : std::nullopt;
            if (pair && isBetterAttempt(*pair, *first)) {
                offer(pair->candidate);
                best = std::min(best, *pair, isBetterAttempt);
            }
        }
    }
    if (best.options.size() > 1 && !best.candidate.matches()) {
        Candidate longer = changedBy(base, addWhileBetter(trials, base, options, best.options));
        trials.judge(longer);
        offer(longer);
    }
}

}  // namespace tl
