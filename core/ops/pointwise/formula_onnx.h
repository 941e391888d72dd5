#pragma once

#include "core/ops/onnx/onnx_graph.h"

namespace tl {

/// A formula's function of that name, on f32 values. Those past its own count are ignored.
OnnxValue callInOnnx(std::string_view function, const OnnxValue& x, const OnnxValue& y, const OnnxValue& z);

}  // namespace tl
