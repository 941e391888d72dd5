#include "core/engine/export.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/engine/inspector.h"
#include "core/pipeline/array_store.h"

namespace tl {

ExportData prepareExport(Engine& engine, const LoadedTensor& input, const Pipeline& pipeline,
                         ArrayStore& arrays, const ExportOptions& options, const std::stop_token& stop) {
    const Chain chain = Chain::prepare(pipeline, input.tensor.desc(), arrays);
    ExportData product{engine.run(input.tensor, chain, {.countsFaults = true}, stop),
                       {options.quality, options.replaceExisting},
                       input.notes};
    std::ranges::copy(product.result.notes, std::back_inserter(product.notes));
    if (options.asShown) {
        const Result shown = engine.place(product.result.output);
        product.result.output = Inspector(engine.device()).asShown(shown, pipeline.view);
    }
    return product;
}

void refuseToReplaceInputs(const std::filesystem::path& output, const FileRef& input,
                           const Pipeline& pipeline) {
    std::vector<FileRef> inputs = filesNamedBy(pipeline);
    inputs.push_back(input);
    for (const FileRef& file : inputs) {
        if (std::error_code ignored; std::filesystem::equivalent(output, file.path, ignored)) {
            throw UserError(fmt::format("{} is also an input; write to another file", output.string()));
        }
    }
}

}  // namespace tl
