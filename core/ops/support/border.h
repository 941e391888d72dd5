#pragma once

#include "core/ops/parameter.h"

namespace tl {

/// As in OpenCV's copyMakeBorder.
enum class Border { Reflect101, Reflect, Replicate, Wrap, Constant };

inline constexpr std::int64_t kOutside = -1;

/// Which of 0..size stands in for `index`, however far off it is; kOutside for the constant.
std::int64_t borderIndex(Border border, std::int64_t index, std::int64_t size);

Parameter borderParameter();
Parameter borderFillParameter();

}  // namespace tl
