// What the ONNX module offers. Its functions throw UserError with the cause alone.
#pragma once

#include <functional>

#include "core/io/onnx/model.h"

namespace tl {

/// Gives `length` bytes from `offset` on, of the file that a model names for some of its weights.
using ExternalReader =
    std::function<Bytes(const std::string& location, std::int64_t offset, std::int64_t length)>;

struct OnnxCodec {
    /// Its nodes are in the file's order, and unchecked.
    Model (*parseModel)(std::span<const std::byte> file, const ExternalReader& external);
    StoredArray (*parseTensor)(std::span<const std::byte> file);
    /// The same model with all of its weights inside.
    std::string (*embedWeights)(std::span<const std::byte> file, const ExternalReader& external);
    std::string (*serialize)(const Model& model, const std::string& description);
    std::string (*serializeInOpset)(const Model& model, std::int64_t opset);
};

}  // namespace tl

extern "C" [[gnu::visibility("default")]] tl::OnnxCodec tensorloupeOnnxCodec();
