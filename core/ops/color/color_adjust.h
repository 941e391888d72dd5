#pragma once

#include "core/ops/color/color_matrix.h"

namespace tl {

class Arguments;

/// All that a `color_adjust` step does to three colours. Throws UserError.
ColorMatrix adjustmentOf(const Arguments& args);

}  // namespace tl
