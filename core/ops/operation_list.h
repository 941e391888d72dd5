#pragma once

#include "core/ops/operation.h"

namespace tl::operations {

#define TL_OPERATION(name) const Operation& name();
#include "core/ops/operation_list.inc"
#undef TL_OPERATION

}  // namespace tl::operations
