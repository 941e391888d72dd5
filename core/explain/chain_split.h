#pragma once

#include "core/explain/values/value_hints.h"
#include "core/pipeline/chain.h"

namespace tl {

/// Which steps of a chain a measurement replaces.
struct ChainSplit {
    /// The first steps stay, and their result is the source that the dump is measured against.
    std::size_t kept = 0;
    /// Later steps that cannot be measured, such as a blur. They stay between the geometry and the values.
    Findings between;
    ValueHints hints;
    bool cropsFirst = false;
    /// The last `transpose` among the replaced steps.
    std::optional<Step> transposition;

    /// The first keeps everything up to the last step that cannot be measured. Where that keeps a resize or
    /// the like, a second one replaces that too.
    static std::vector<ChainSplit> allOf(const Pipeline& pipeline, const Chain& chain);
};

}  // namespace tl
