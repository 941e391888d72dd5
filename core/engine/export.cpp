#include "core/engine/export.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/engine/inspector.h"
#include "core/pipeline/array_store.h"

namespace tl {

ExportData prepareExport(Engine& engine, const LoadedTensor& input, const Chain& chain,
                         const ViewSettings& view, const ExportOptions& options,
                         const std::stop_token& stop) {
    ExportData data{engine.run(input.tensor, chain, {.countsFaults = true}, stop),
                    {options.quality, options.replaceExisting},
                    input.notes};
    std::ranges::copy(data.result.notes, std::back_inserter(data.notes));
    if (options.asShown) {
        const Result shown = engine.place(data.result.output);
        data.result.output = Inspector(engine.device()).asShown(shown, view);
    }
    return data;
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
