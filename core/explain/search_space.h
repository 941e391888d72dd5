#pragma once

#include "core/explain/explain.h"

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

/// Reads the file in that layout.
Change layoutChange(const Layout& layout);

/// What the chain's operations declare, the steps worth inserting, and the other ways to read the two files.
std::vector<SearchOption> searchOptionsOf(const ExplainRequest& request, const Chain& chain);

}  // namespace tl
