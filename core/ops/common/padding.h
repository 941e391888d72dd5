#pragma once

#include "core/ops/arguments.h"
#include "core/ops/common/regions.h"

namespace tl {

/// Numbers, or one of ONNX's rules.
Parameter windowPadsParameter(Value fallback);
/// What that parameter says for a window that spans `reach` and moves by `strides`.
Sides windowPads(const Arguments& args, const Parameter& pads, const Pair& reach, const Pair& strides);
/// The input with one pixel for each place of that window. Throws UserError where it has none.
TensorDesc windowOutput(const TensorDesc& input, const Sides& pads, const Pair& reach, const Pair& strides);

}  // namespace tl
