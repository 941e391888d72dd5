#pragma once

#include "core/ops/parameter.h"
#include "core/ops/regions.h"

namespace tl {

/// As in OpenCV's copyMakeBorder.
enum class Border { Reflect101, Reflect, Replicate, Wrap, Constant };

inline constexpr std::int64_t kOutside = -1;

/// Which of 0..size stands in for `index`, however far off it is; kOutside for the constant.
std::int64_t borderIndex(Border border, std::int64_t index, std::int64_t size);
/// That for every index which `taps` centred taps reach from `outputs`, counted from `origin`.
std::vector<std::int32_t> borderTable(Border border, const Span& outputs, int taps, std::int64_t size,
                                      std::int64_t origin = 0);

Parameter borderParameter(Value fallback = "reflect101");
Parameter borderFillParameter();

}  // namespace tl
