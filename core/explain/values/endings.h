#pragma once

#include "core/explain/values/value_hints.h"

namespace tl {

/// The steps that take values which follow the dump in straight lines the rest of the way.
struct Ending {
    /// What is done before the constants, and so could have been done before a resize.
    Findings tones;
    Findings findings;
    double error = HUGE_VAL;
};

/// Known constants win over measured ones where they fit as well. `values` have the dump's order of channels.
Ending bestEnding(const ValueSamples& samples, const Tensor& values, const std::vector<ChannelLine>& lines,
                  DType dumpType, const ValueHints& hints);

}  // namespace tl
