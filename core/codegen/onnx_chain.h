#pragma once

#include "core/io/onnx/model.h"
#include "core/pipeline/chain.h"

namespace tl {

/// A model from the chain's input, as it lies in memory, to its result. Its models are merged in. Throws
/// UserError that names a step which ONNX cannot express.
Model onnxModelOf(const Chain& chain);

/// The model that a ready `model` step runs.
const Model& modelOf(const ChainStep& step);

}  // namespace tl
