#pragma once

#include "core/io/onnx/model_file.h"

namespace tl {

// These two throw UserError with the file's name and the cause.

/// An ONNX file, the built-in model, or an array of a model's bytes, as a record holds it.
LoadedModel loadModel(const FileRef& file);
/// The bytes of that model with all of its weights inside.
std::string selfContainedModel(const FileRef& file);

}  // namespace tl
