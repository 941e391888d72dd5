#pragma once

#include "core/explain/candidate.h"
#include "core/pipeline/chain.h"

namespace tl {

/// One change that `explain` can make to a candidate.
struct SearchOption {
    Change change;
    /// Two options with the same slot set the same thing, so they are never combined.
    std::string slot;
    /// Changes are made in rising order, so that one does not disturb the places that another counts on.
    int order = 0;
    std::function<void(Candidate&)> apply;
};

/// The other values that those steps' operations declare.
std::vector<SearchOption> settingOptionsOf(std::span<const ChainStep> steps);
SearchOption orientationOption(const InputOptions& input);
/// Both of those, the steps worth inserting, and the other layouts to read the file in.
std::vector<SearchOption> searchOptionsOf(const InputOptions& input, const Chain& chain);

}  // namespace tl
