#include "core/explain/amendment.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

namespace tl {
namespace {

/// From the index of a finding to that of the user's step that does its job.
using Pairing = std::map<std::size_t, std::size_t>;

bool doesJobOf(const Step& step, const Finding& finding) {
    return step.isEnabled() && finding.steps.size() == 1 &&
           &finding.steps[0].operation() == &step.operation();
}

/// The longest common subsequence, in which steps with equal values count for more.
Pairing pairInOrder(std::span<const Step> steps, const Findings& findings) {
    const auto gainOf = [&](std::size_t f, std::size_t s) {
        if (!doesJobOf(steps[s], findings[f])) {
            return 0;
        }
        return steps[s].values() == findings[f].steps[0].values() ? 3 : 2;
    };
    std::vector best(findings.size() + 1, std::vector(steps.size() + 1, 0));
    for (std::size_t f = findings.size(); f-- > 0;) {
        for (std::size_t s = steps.size(); s-- > 0;) {
            best[f][s] = std::max({best[f + 1][s], best[f][s + 1], best[f + 1][s + 1] + gainOf(f, s)});
        }
    }
    Pairing pairing;
    for (std::size_t f = 0, s = 0; f < findings.size() && s < steps.size();) {
        if (gainOf(f, s) > 0 && best[f][s] == best[f + 1][s + 1] + gainOf(f, s)) {
            pairing[f++] = s++;
        } else {
            ++(best[f][s] == best[f + 1][s] ? f : s);
        }
    }
    return pairing;
}

/// Many steps commute, so the user's own order may do as well.
Pairing alsoOutOfOrder(Pairing pairing, std::span<const Step> steps, const Findings& findings) {
    for (std::size_t f = 0; f < findings.size(); ++f) {
        for (std::size_t s = 0; s < steps.size() && !pairing.contains(f); ++s) {
            if (doesJobOf(steps[s], findings[f]) &&
                std::ranges::count(pairing, s, &Pairing::value_type::second) == 0) {
                pairing[f] = s;
            }
        }
    }
    return pairing;
}

Step withAspect(Step step, const Step& found, const Aspect& aspect) {
    for (const Parameter* parameter : step.operation().parameters) {
        if (aspect.keys.empty() || std::ranges::count(aspect.keys, parameter->key) > 0) {
            const auto value = found.values().find(parameter->key);
            value == found.values().end() ? step.reset(parameter->key)
                                          : step.set(parameter->key, value->second);
        }
    }
    return step;
}

struct Edit {
    enum class Kind { Insert, Set, SwitchOff };

    Kind kind = Kind::Set;
    /// The index of the user's step. An insertion comes before it.
    std::size_t place = 0;
    const Finding* finding = nullptr;
    const Aspect* aspect = nullptr;
    bool isGeometric = false;
};

std::vector<Edit> editsOf(const std::vector<Step>& steps, std::size_t kept, const Findings& findings,
                          const Pairing& pairing) {
    std::vector<Edit> edits;
    std::size_t next = kept;
    for (std::size_t f = 0; f < findings.size(); ++f) {
        const Finding& finding = findings[f];
        const bool isGeometric = movesPixels(finding.steps[0]);
        if (!pairing.contains(f)) {
            edits.push_back({Edit::Kind::Insert, next, &finding, nullptr, isGeometric});
            continue;
        }
        const std::size_t place = kept + pairing.at(f);
        next = place + 1;
        for (const Aspect& aspect : finding.aspects) {
            if (withAspect(steps[place], finding.steps[0], aspect) != steps[place]) {
                edits.push_back({Edit::Kind::Set, place, &finding, &aspect, isGeometric});
            }
        }
    }
    for (std::size_t place = kept; place < steps.size(); ++place) {
        if (steps[place].isEnabled() &&
            std::ranges::count(pairing, place - kept, &Pairing::value_type::second) == 0) {
            edits.push_back({Edit::Kind::SwitchOff, place, nullptr, nullptr, movesPixels(steps[place])});
        }
    }
    std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return std::pair(edit.place, edit.kind); });
    return edits;
}

Candidate edited(const Candidate& base, const std::vector<Edit>& edits) {
    const std::vector<Step>& given = base.pipeline.steps;
    const auto labelOf = [&](std::size_t place) {
        return fmt::format("step {} ({})", place + 1, given[place].operation().name);
    };
    Candidate candidate = base;
    std::vector<Step>& steps = candidate.pipeline.steps;
    const Edit* previous = nullptr;
    for (const Edit& edit : edits) {
        const auto place = steps.end() - static_cast<std::ptrdiff_t>(given.size() - edit.place);
        if (edit.kind == Edit::Kind::Insert) {
            std::string where = edit.place == 0 ? "At the start," : "After " + labelOf(edit.place - 1) + ",";
            where = previous != nullptr && previous->place == edit.place ? "Then" : where;
            steps.insert(place, edit.finding->steps.begin(), edit.finding->steps.end());
            candidate.changes.push_back(
                {Change::Kind::Insert, fmt::format("{} {} (insert {}).", where, edit.finding->text(),
                                                   edit.finding->steps.back().operation().name)});
        } else if (edit.kind == Edit::Kind::Set) {
            *place = withAspect(*place, edit.finding->steps[0], *edit.aspect);
            const std::string text = edit.aspect->text.empty() ? "give f32" : edit.aspect->text;
            candidate.changes.push_back(
                {Change::Kind::Set, fmt::format("In {}: {}.", labelOf(edit.place), text)});
        } else {
            place->setEnabled(false);
            candidate.changes.push_back(
                {Change::Kind::Set, fmt::format("Switch off {}.", labelOf(edit.place))});
        }
        previous = &edit;
    }
    return candidate;
}

bool isNoWorse(const Candidate& tried, const Candidate& best) {
    if (!tried.difference || tried.againstLayout != best.againstLayout) {
        return false;
    }
    return tried.matches() ||
           (!best.matches() && tried.rmse() <= 1.03 * best.rmse() && tried.maxAbs() <= 1.03 * best.maxAbs());
}

/// Takes back each edit, or all of one sort, that the result does not need.
std::optional<Candidate> withFewestEdits(TrialRunner& trials, const Candidate& base, std::vector<Edit> edits,
                                         bool mayTakeBack) {
    Candidate best = edited(base, edits);
    const std::optional<Trial> whole = trials.judge(best);
    if (!whole || !best.difference) {
        return std::nullopt;
    }
    const auto tryWithout = [&](const std::function<bool(const Edit&)>& isDropped) {
        std::vector<Edit> fewer = edits;
        if (std::erase_if(fewer, isDropped) == 0) {
            return;
        }
        Candidate tried = edited(base, fewer);
        const std::optional<TensorDesc> output =
            trials.chainOf(tried.pipeline).outputAfter(tried.pipeline.steps.size());
        if (output && output->size == whole->result.desc().size && trials.judge(tried) &&
            isNoWorse(tried, best)) {
            best = std::move(tried);
            edits = std::move(fewer);
        }
    };
    if (mayTakeBack) {
        for (const bool isGeometric : {true, false}) {
            tryWithout([=](const Edit& edit) { return edit.isGeometric == isGeometric; });
        }
        for (const Edit& each : std::vector(edits)) {
            tryWithout([&](const Edit& edit) {
                return edit.place == each.place && edit.finding == each.finding && edit.aspect == each.aspect;
            });
        }
    }
    return best;
}

}  // namespace

bool movesPixels(const Step& step) {
    constexpr std::array<std::string_view, 5> kNames{"orient", "crop", "resize", "pad", "warp"};
    return std::ranges::count(kNames, step.operation().name) > 0;
}

std::optional<Candidate> amend(TrialRunner& trials, const Candidate& base, std::size_t kept,
                               const Findings& findings) {
    const std::vector<Step>& steps = base.pipeline.steps;
    if (steps.size() + stepsOf(findings).size() > Pipeline::kMaxSteps) {
        return std::nullopt;
    }
    const std::span tail = std::span(steps).subspan(kept);
    const Pairing inOrder = pairInOrder(tail, findings);
    // With no chain to keep to, the type and the batch axis are wanted although no verdict needs them.
    std::optional<Candidate> best =
        withFewestEdits(trials, base, editsOf(steps, kept, findings, inOrder), !steps.empty());
    if (const Pairing inPlace = alsoOutOfOrder(inOrder, tail, findings); inPlace != inOrder) {
        const std::optional<Candidate> other =
            withFewestEdits(trials, base, editsOf(steps, kept, findings, inPlace), true);
        best = other && (!best || other->isBetterThan(*best)) ? other : best;
    }
    return best;
}

}  // namespace tl
