#pragma once

#include <functional>

#include "core/explain/common/finding.h"

namespace tl {

/// A curve and a resize do not commute, so one that came first leaves errors on edges that no later curve
/// removes. This finds what, done to a source of that type, leaves least. `found` is what seemed to come
/// after the resize. Empty where nothing helps.
Findings earlyTones(const Findings& found, DType type,
                    const std::function<double(const Findings&)>& unexplainedAfter);

}  // namespace tl
