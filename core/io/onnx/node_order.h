#pragma once

#include "core/io/onnx/model.h"

namespace tl {

/// Puts each node after those that it reads, and otherwise keeps their order. Throws UserError for a cycle,
/// and for a tensor that nothing makes or that is made twice.
void sortNodes(Model& model);

}  // namespace tl
