// These give the bytes of an ONNX file, and throw UserError.
#pragma once

#include "core/io/onnx/model.h"

namespace tl {

std::string serializeModel(const Model& model, const std::string& description);
/// With its operators converted to those of a later opset.
std::string serializeInOpset(const Model& model, std::int64_t opset);

}  // namespace tl
