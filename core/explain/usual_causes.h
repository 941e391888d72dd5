// The search by trial and error, for steps whose effect cannot be measured in the result, such as a filter's
// border.
#pragma once

#include "core/explain/search_space.h"
#include "core/explain/trial_runner.h"

namespace tl {

using SearchOptions = std::vector<const SearchOption*>;

/// `base` with those changes.
Candidate changedBy(Candidate base, SearchOptions options);

/// Tries each option alone, then in pairs, and then adds to the best for as long as that helps. `offer` gets
/// each candidate in which every change earns its place.
void tryUsualCauses(TrialRunner& trials, const Candidate& base, const std::vector<SearchOption>& options,
                    const std::function<void(const Candidate&)>& offer);

/// Adds the option that helps most for as long as one does, and gives all that were taken.
SearchOptions addWhileBetter(TrialRunner& trials, const Candidate& base,
                             const std::vector<SearchOption>& options, SearchOptions taken = {});

}  // namespace tl
