#pragma once

#include "core/io/onnx/model.h"

namespace tl {

/// Names the built-in model wherever a model's file can be named.
inline constexpr std::string_view kSampleModelName = "@sample_model";

/// A tiny classifier of an RGB picture's colours and edges. Its weights are written out, not trained.
Model sampleModel();

}  // namespace tl
