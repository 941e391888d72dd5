// Rows and columns of one value, as padding and memory that was never written have.
#pragma once

#include "core/explain/common/finding.h"
#include "core/explain/common/picture.h"

namespace tl {

/// Such lines become unknown, in each channel by itself. So do lines of noise.
Picture withoutBlankLines(Picture picture);

/// A step that gives `ours` the blank lines that only the dump has. Values within `slack` count as equal.
std::optional<Finding> unwrittenLines(const Picture& ours, const Picture& dump, DType type, double slack);

}  // namespace tl
