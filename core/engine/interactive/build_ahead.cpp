#include "core/engine/interactive/build_ahead.h"

#include <algorithm>
#include <ranges>

#include "core/engine/interactive/inspector.h"
#include "core/io/input/input.h"
#include "core/ops/computation.h"
#include "core/pipeline/asset_store.h"

namespace tl {
namespace {

/// Programs depend on how rows are aligned, but not on how many there are.
TensorDesc withFewRows(const TensorDesc& desc) {
    constexpr std::int64_t kRows = 64;
    constexpr std::int64_t kLongestRow = 1 << 14;
    TensorDesc small =
        desc.withLayout(desc.layout.withBatchRank(std::min<std::size_t>(desc.layout.batchRank(), 1)));
    small.size = {std::min<std::int64_t>(desc.size.n, 2), desc.size.c,
                  std::min(desc.size.h, kRows + desc.size.h % kRows), std::min(desc.size.w, kLongestRow)};
    return small;
}

Result zerosOn(Engine& engine, const TensorDesc& desc) {
    return engine.placeCached(
        KeyedTensor(Tensor(desc, Bytes::copyOf(std::vector<std::byte>(desc.byteCount())))));
}

bool isCheap(const ChainStep& step) {
    constexpr std::int64_t kMostBytes = 64 << 20;
    constexpr double kMostFlops = 1e10;
    return step.state == StepState::Ready && step.computation->bytesMoved() <= kMostBytes &&
           step.computation->flops() <= kMostFlops;
}

void buildStep(Engine& engine, const ChainStep& step) {
    std::vector<Result> inputs;
    std::ranges::transform(step.computation->inputs(), std::back_inserter(inputs),
                           [&](const TensorDesc& desc) { return zerosOn(engine, desc); });
    engine.evaluateStep(step, inputs, {});
}

void buildViewer(Engine& engine, const TensorDesc& desc) {
    const Result result = zerosOn(engine, desc);
    Device& device = engine.device();
    // A window starts with the statistics, which this range does not need.
    device.render(*result.tensor, Inspector(device).view(result, {.range = RangeMode::Type}, {}));
    device.summarize(*result.tensor, desc.whole());
    device.histogram(*result.tensor, desc.whole(), {0, 1});
}

}  // namespace

std::span<const std::string_view> commonOperations() {
    static constexpr auto kNames = std::to_array<std::string_view>(
        {"gaussian_blur",  "lut",     "normalize",  "resize",         "crop",
         "depth_convert",  "color",   "filter",     "formula",        "color_adjust",
         "unsharp_mask",   "median",  "edges",      "orient",         "transpose",
         "auto_threshold", "stretch", "morphology", "space_to_batch", "conv2d"});
    return kNames;
}

void buildAhead(Engine& engine, const TensorDesc& input, const std::vector<Step>& steps,
                std::span<const std::string_view> operations) {
    // Whoever waits for these programs needs only the driver's own cache of them.
    engine.device().postponeSaving();
    AssetStore assets;
    const Chain chain = Chain::prepare({.steps = steps}, withFewRows(input), assets);
    const TensorDesc result = withFewRows(chain.outputAfter(std::ssize(steps)).value_or(input));
    for (const ChainStep& step : chain.steps | std::views::reverse | std::views::filter(isCheap)) {
        buildStep(engine, step);
    }
    buildViewer(engine, result);
    for (const std::string_view name : operations) {
        const Chain next =
            Chain::prepare({.steps = {Step::suiting(findOperation(name), result)}}, result, assets);
        if (isCheap(next.steps.front())) {
            buildStep(engine, next.steps.front());
            buildViewer(engine, next.output());
        }
    }
    while (engine.device().saveNextProgram()) {
    }
}

}  // namespace tl
