#include "core/engine/files/export.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/engine/interactive/inspector.h"
#include "core/pipeline/asset_store.h"

namespace tl {

ExportData prepareExport(Engine& engine, const LoadedTensor& input, const Chain& chain,
                         const ViewSettings& view, const ExportOptions& options,
                         const std::stop_token& stop) {
    RunOptions runOptions{.countsFaults = true};
    const std::vector<TakenResult> taken = resolve(options.take, chain);
    std::ranges::transform(taken, std::back_inserter(runOptions.take), &TakenResult::address);
    ExportData data{engine.run(input.tensor, chain, runOptions, stop),
                    {options.quality, options.replaceExisting},
                    input.notes};
    std::ranges::copy(data.result.notes, std::back_inserter(data.notes));
    for (std::size_t i = 0; i < taken.size(); ++i) {
        // A layer's axes are the model's, and the letters that they are shown under are a guess.
        TensorDesc desc = data.result.taken[i].desc();
        desc.isLayoutAmbiguous = desc.isLayoutAmbiguous || (taken[i].address.layer && desc.layout.rank() > 2);
        data.taken.push_back({taken[i].name, data.result.taken[i].reinterpreted(desc)});
    }
    if (options.asShown) {
        const Result shown = engine.place(data.result.output);
        data.result.output = Inspector(engine.device()).asShown(shown, view);
    }
    return data;
}

SavedFiles saveExport(const ExportData& data, const std::filesystem::path& path) {
    return data.taken.empty() ? saveTensor(data.result.output, path, data.options)
                              : saveTensors(data.taken, path, data.options);
}

void refuseToReplaceInputs(const std::filesystem::path& output, const FileRef& input,
                           const Pipeline& pipeline) {
    std::vector<FileRef> inputs = filesNamedBy(pipeline.forInput(input.path));
    inputs.push_back(input);
    for (const FileRef& file : inputs) {
        if (std::error_code ignored; std::filesystem::equivalent(output, file.path, ignored)) {
            throw UserError(fmt::format("{} is also an input; write to another file", output.string()));
        }
    }
}

}  // namespace tl
