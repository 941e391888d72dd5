#include "ui/kernels/kernel_opening.h"

#include "core/ops/users_kernel.h"
#include "core/pipeline/asset_store.h"
#include "ui/document/document.h"
#include "ui/evaluation/evaluation.h"
#include "ui/widgets/text.h"

namespace tl::ui {
namespace {

/// Throws where the kernel does not build.
Step withGuesses(Step step, const TensorDesc& input, Device& device) {
    AssetStore assets;
    const Chain chain = Chain::prepare({.steps = {step}}, input, assets);
    chain.output();
    const UsersKernel& kernel = *as<UsersKernel>(*chain.steps[0].computation);
    if (kernel.parametersBoundByFile() == 0) {
        KernelProgram program = kernel.program();
        program.entry.clear();
        for (const auto& [key, value] : kernel.guess(device.describe(program, {}))) {
            step.set(key, value);
        }
    }
    return step;
}

}  // namespace

bool isKernelFile(const std::filesystem::path& path) {
    return pathText(path.extension()).toLower() == ".cl";
}

void addKernelStep(Document& document, const Evaluation& side, const std::filesystem::path& file) {
    if (!side.device() || !document.snapshot() || document.input().isLoading() ||
        !document.isCurrent(*document.snapshot())) {
        QTimer::singleShot(20, &document, [&document, &side, file] { addKernelStep(document, side, file); });
        return;
    }
    Step step(findOperation("custom_kernel"));
    step.set("file", Asset{std::filesystem::absolute(file)});
    const TensorDesc input = document.descAt(document.nodeBeforeOpenedStep()).value_or(TensorDesc());
    side.ask(
        &document,
        [step, input](Engine& engine, Inspector& /*inspector*/) {
            return withGuesses(step, input, engine.device());
        },
        [&document](const Step& guessed) { document.addOpenedStep(guessed); },
        // Its card then says what is wrong, and offers the guess once it builds.
        [&document, step](const QString& /*message*/) { document.addOpenedStep(step); });
}

}  // namespace tl::ui
