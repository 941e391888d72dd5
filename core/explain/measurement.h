#pragma once

#include "core/explain/chain_split.h"
#include "core/explain/trial_runner.h"

namespace tl {

/// What a measurement came to.
enum class Closeness {
    /// The file does not show the source.
    Unrelated,
    Related,
    /// Only rounding remains, or nothing.
    WithinALevel,
};

/// Reads the file's memory, registers it against the source, fits its values, and offers `base` with the
/// changes that this takes.
Closeness measureCauses(TrialRunner& trials, const Candidate& base, const ChainSplit& split,
                        const std::function<void(const Candidate&)>& offer);

}  // namespace tl
