#pragma once

#include "core/io/common/file_stamp.h"
#include "core/io/common/format.h"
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

// These throw UserError with the cause alone.

/// The bytes of a model's or a tensor's file.
Bytes readOnnxMessage(const std::filesystem::path& path);
/// Reads a model whose external weights lie in or below `folders`.
LoadedModel parseModel(std::span<const std::byte> bytes, const std::vector<std::filesystem::path>& folders);
/// The bytes of such a model with all of its weights inside.
std::string withWeightsInside(std::span<const std::byte> bytes,
                              const std::vector<std::filesystem::path>& folders);
/// The bytes of an ONNX file.
std::string formatModel(const Model& model, const std::string& description);
/// The same model in the operators of a later opset.
Model withOpset(const Model& model, std::int64_t opset);

/// ONNX's TensorProto.
Format tensorProtoFormat();

}  // namespace tl
