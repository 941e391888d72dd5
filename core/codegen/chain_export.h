#pragma once

#include "core/codegen/onnx_deviation.h"
#include "core/io/common/file_ref.h"
#include "core/pipeline/pipeline.h"

namespace tl {

enum class ExportKind { Onnx, OpenCl };
inline constexpr std::array<std::string_view, 2> kExportKindNames{"onnx", "opencl"};

/// Throws UserError for any other name.
ExportKind parseExportKind(std::string_view name);

struct ChainExportRequest {
    ExportKind kind = ExportKind::Onnx;
    /// A file for ONNX, and a folder for OpenCL.
    std::filesystem::path path;
    bool replacesExisting = false;
    /// The file that the input came from, if any, which must not be replaced.
    FileRef source;
};

struct ChainExport {
    std::vector<std::filesystem::path> files;
    TensorDesc output;
    /// Set for ONNX.
    std::optional<OnnxDeviation> deviation;
    /// What a run of the chain says of this input.
    std::vector<Note> notes;
};

/// Writes the chain itself, for inputs of this one's type and shape. Throws UserError, DeviceError and
/// Cancelled.
ChainExport exportChain(Engine& engine, const Tensor& input, const Pipeline& pipeline,
                        const ChainExportRequest& request, const std::stop_token& stop = {});

}  // namespace tl
