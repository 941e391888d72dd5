#pragma once

#include "core/ops/common/regions.h"
#include "core/ops/parameter.h"

namespace tl {

/// As in OpenCV's copyMakeBorder.
enum class Border { Reflect101, Reflect, Replicate, Wrap, Constant };

inline constexpr std::int64_t kOutside = -1;

/// Which of 0..size stands in for `index`, however far off it is; kOutside for the constant.
std::int64_t borderIndex(Border border, std::int64_t index, std::int64_t size);
/// That for every index which `taps` centred taps reach from `outputs`.
std::vector<std::int32_t> borderTable(Border border, const Span& outputs, int taps, std::int64_t size);
/// The same for the rows of `out`, as rows of the buffer that holds `in`.
std::vector<std::int32_t> borderRowTable(Border border, int taps, const Tile& in, const Tile& out);
/// The rows of `input` that such a table names for a band of the output.
Tile tileWithBorder(Border border, int taps, const TensorDesc& input, const Region& band);

Parameter borderParameter(Value fallback = "reflect101");
Parameter borderFillParameter();

}  // namespace tl
