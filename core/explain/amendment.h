#pragma once

#include "core/explain/trial_runner.h"

namespace tl {

/// Changes the steps of `base` after its first `kept` as little as it can, so that they do what the findings
/// do. Nothing where that cannot run.
std::optional<Candidate> amend(TrialRunner& trials, const Candidate& base, std::size_t kept,
                               const Findings& findings);

bool movesPixels(const Step& step);

}  // namespace tl
