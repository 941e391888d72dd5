// A dump that was mixed or scaled, and then rounded to coarse steps. Least squares finds such a mix only
// roughly, and every pixel that then falls on the wrong side of a step is off by the whole step.
#pragma once

#include "core/explain/values/value_hints.h"

namespace tl {

/// A formula that puts every sample on the dump's own step. It gives the shares of white that `constants`
/// take to the dump's values, and without them the steps' numbers as u8. Nothing where the dump has many
/// values, or where no mix does that.
Findings steppedMix(const ValueSamples& samples, const std::optional<Normalization>& constants);

}  // namespace tl
