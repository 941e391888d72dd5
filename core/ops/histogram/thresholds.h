#pragma once

#include "core/ops/histogram/levels.h"

// Each gives the last level that is background.

namespace tl {

/// The first that leaves the largest variance between the two classes.
int otsuThreshold(Counts counts);

/// Next to the level that lies furthest below the line from the peak to the end of the longer tail.
int triangleThreshold(Counts counts);

}  // namespace tl
