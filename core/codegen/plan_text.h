#pragma once

#include "core/ops/device_plan.h"

namespace tl {

/// Each launch's sizes and arguments as a comment, and then its source with the defines that lead it.
std::string planText(const DevicePlan& plan);

/// Rounded up to whole work-groups, as a device launches it.
std::array<std::int64_t, 3> globalSizeOf(const Launch& launch);

}  // namespace tl
