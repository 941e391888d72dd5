#pragma once

#include "core/io/common/format.h"
#include "core/io/file_stamp.h"
#include "core/io/onnx/model.h"

namespace tl {

struct LoadedModel {
    std::shared_ptr<const Model> model;
    /// Of all that was read.
    Digest digest;
    /// Of the files with its external weights.
    std::vector<FileStamp> weightFiles;
};

/// Whether it is named as a model.
bool isModelFile(const std::filesystem::path& path);

// These two throw UserError with the file's name and the cause.

/// An ONNX file, the built-in model, or an array of a model's bytes, as a record holds it.
LoadedModel loadModel(const FileRef& file);
/// The bytes of that model with all of its weights inside.
std::string selfContainedModel(const FileRef& file);

/// Reads a model whose external weights lie in or below `folders`. Throws UserError with the cause alone.
LoadedModel parseModel(std::span<const std::byte> bytes, const std::vector<std::filesystem::path>& folders);

// These two throw UserError with the cause alone.
/// The bytes of an ONNX file.
std::string formatModel(const Model& model, const std::string& description);
/// The same model in the operators of a later opset.
Model withOpset(const Model& model, std::int64_t opset);

/// ONNX's TensorProto.
Format tensorProtoFormat();

}  // namespace tl
