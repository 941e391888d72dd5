#include "core/engine/build_ahead.h"

#include <algorithm>

#include "core/engine/inspector.h"
#include "core/io/input/input.h"
#include "core/pipeline/asset_store.h"

namespace tl {

std::span<const std::string_view> commonOperations() {
    static constexpr auto kNames = std::to_array<std::string_view>(
        {"gaussian_blur",  "lut",     "normalize",  "resize",         "crop",
         "depth_convert",  "color",   "filter",     "formula",        "color_adjust",
         "unsharp_mask",   "median",  "edges",      "orient",         "transpose",
         "auto_threshold", "stretch", "morphology", "space_to_batch", "conv2d"});
    return kNames;
}

void buildAhead(Engine& engine, const TensorDesc& picture, std::span<const std::string_view> operations) {
    // Programs depend on how rows are aligned, but not on how many there are.
    constexpr std::int64_t kRows = 64;
    constexpr std::int64_t kLongestRow = 1 << 14;
    TensorDesc small = picture.withLayout(
        picture.layout.withBatchRank(std::min<std::size_t>(picture.layout.batchRank(), 1)));
    small.size = {std::min<std::int64_t>(picture.size.n, 2), picture.size.c,
                  std::min(picture.size.h, kRows + picture.size.h % kRows),
                  std::min(picture.size.w, kLongestRow)};
    const KeyedTensor source(Tensor(small, Bytes::copyOf(std::vector<std::byte>(small.byteCount()))));
    Inspector inspector(engine.device());
    AssetStore assets;
    for (const std::string_view name : operations) {
        const Pipeline pipeline{.steps = {Step::suiting(findOperation(name), small)}};
        const Result result = engine.evaluate(source, Chain::prepare(pipeline, small, assets)).back();
        if (result.tensor) {
            engine.device().render(*result.tensor, inspector.view(result, {}, {kRows, kRows}));
            inspector.summary(result);
            engine.device().histogram(*result.tensor, result.tensor->desc().whole(), {0, 1});
        }
    }
}

}  // namespace tl
