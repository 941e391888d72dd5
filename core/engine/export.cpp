#include "core/engine/export.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/engine/inspector.h"
#include "core/pipeline/array_store.h"
#include "core/tensor/errors.h"

namespace tl {
namespace {

/// A profile describes an image's colour channels, so it goes when a step makes other ones.
bool keepsColors(const Chain& chain) {
    return std::ranges::all_of(chain.steps, [](const ChainStep& step) {
        return step.state != StepState::Ready || step.computation->keepsColors();
    });
}

}  // namespace

Product produce(Engine& engine, const LoadedTensor& input, const Pipeline& pipeline, ArrayStore& arrays,
                const ExportOptions& options, const std::stop_token& stop) {
    const Chain chain = Chain::prepare(pipeline, input.tensor.desc(), arrays);
    Product product{engine.run(input.tensor, chain, {}, stop),
                    {options.quality, options.replaceExisting},
                    chain.warnings()};
    for (const StageTime& stage : product.result.times.stages) {
        for (const std::string& note : {stage.fallback, stage.warning}) {
            if (!note.empty()) {
                product.warnings.push_back(
                    fmt::format("{}: {}", chain.steps[stage.steps[0] - 1].label(), note));
            }
        }
    }
    if (options.asShown) {
        const Result shown = engine.place(product.result.output);
        product.result.output = Inspector(engine.device()).asShown(shown, pipeline.view);
    } else if (keepsColors(chain)) {
        product.options.iccProfile = input.iccProfile;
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
