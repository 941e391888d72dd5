#pragma once

#include "core/explain/values/normalization.h"

namespace tl {

/// Steps that take each of 256 levels of `values` to what the dump has for it, whatever the curve. They keep
/// the user's own constants. `likeness` says what known steps come close. Empty where the samples are too
/// few.
Findings levelTable(const ValueSamples& samples, const Tensor& values, DType dumpType,
                    const std::optional<Normalization>& given, const std::string& likeness);

}  // namespace tl
