#pragma once

#include "core/io/common/format.h"
#include "core/io/tables/table.h"

namespace tl {

Table readTable(const std::filesystem::path& path);
Format csvFormat();

}  // namespace tl
