#pragma once

#include "core/io/onnx/model.h"

namespace tl::interchange {

/// Throws UserError that says what the model wants, with the steps that would give it where there are such.
void checkInputs(const Model& model, const std::vector<TensorDesc>& inputs, DType precision);

}  // namespace tl::interchange
