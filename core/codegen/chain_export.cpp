#include "core/codegen/chain_export.h"

#include <fmt/core.h>

#include "core/codegen/onnx_chain.h"
#include "core/codegen/opencl_folder.h"
#include "core/engine/files/export.h"
#include "core/io/files.h"
#include "core/io/onnx/model_file.h"
#include "core/pipeline/asset_store.h"

namespace tl {
namespace {

void checkTarget(const ChainExportRequest& request) {
    std::error_code ignored;
    const bool wantsFolder = request.kind == ExportKind::OpenCl;
    if (!std::filesystem::exists(request.path, ignored)) {
        return;
    }
    if (std::filesystem::is_directory(request.path, ignored) != wantsFolder) {
        throw UserError(fmt::format("{}: it is {}", request.path.string(),
                                    wantsFolder ? "a file, and an OpenCL export is a folder"
                                                : "a folder, and an ONNX export is a file"));
    }
    if (!request.replacesExisting && (!wantsFolder || !std::filesystem::is_empty(request.path, ignored))) {
        throw UserError(fmt::format("{}: the {}; add --force to replace it", request.path.string(),
                                    wantsFolder ? "folder has files" : "file exists"));
    }
}

}  // namespace

ExportKind parseExportKind(std::string_view name) {
    const auto* found = std::ranges::find(kExportKindNames, name);
    if (found == kExportKindNames.end()) {
        throw UserError(
            fmt::format("a chain cannot be exported as '{}'; the kinds are onnx and opencl", name));
    }
    return static_cast<ExportKind>(found - kExportKindNames.begin());
}

ChainExport exportChain(Engine& engine, const Tensor& input, const Pipeline& pipeline,
                        const ChainExportRequest& request, const std::stop_token& stop) {
    checkTarget(request);
    AssetStore assets;
    const Chain chain = Chain::prepare(pipeline, input.desc(), assets);
    ChainExport made{.output = chain.output()};
    std::map<std::filesystem::path, std::string> files;
    if (request.kind == ExportKind::Onnx) {
        const Model model = onnxModelOf(chain);
        made.deviation = OnnxDeviation::measure(engine, input, chain, stop);
        files[request.path] = formatModel(model, fmt::format("From {} to {}.\n{}", input.desc().text(),
                                                             made.output.text(), made.deviation->text()));
    } else {
        for (auto& [name, contents] : openClFolderOf(engine, input, chain, stop)) {
            files[request.path / name] = std::move(contents);
        }
    }
    made.notes = engine.run(input, chain, {.countsFaults = true}, stop).notes;
    for (const auto& [path, contents] : files) {
        refuseToReplaceInputs(path, request.source, pipeline);
    }
    for (const auto& [path, contents] : files) {
        writeFile(path, contents);
        made.files.push_back(path);
    }
    return made;
}

}  // namespace tl
