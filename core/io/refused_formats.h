#pragma once

#include "core/io/common/format.h"

namespace tl {

/// Formats that are known but not read. Reading one throws an error that names it and says how to convert it.
std::vector<Format> refusedFormats();

}  // namespace tl
