#pragma once

#include "core/io/common/format.h"

namespace tl {

Format npyFormat();
Format npzFormat();
Format safetensorsFormat();
Format rawFormat();

}  // namespace tl
