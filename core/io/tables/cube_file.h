#pragma once

#include <string_view>

#include "core/tensor/cube.h"

namespace tl {

/// Takes Adobe's and Resolve's dialects. Throws UserError that names the line.
Cube parseCube(std::string_view text);

}  // namespace tl
