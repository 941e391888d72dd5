#pragma once

#include "core/io/common/format.h"

namespace tl {

NumberArray readTable(const std::filesystem::path& path);
Format csvFormat();

}  // namespace tl
