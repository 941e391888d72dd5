#include "core/pipeline/plan.h"

#include <algorithm>

#include "core/ops/fusion.h"

namespace tl {

std::string Stage::label() const {
    std::string text;
    for (const ChainStep* step : steps) {
        text += (text.empty() ? "" : ", ") + step->label();
    }
    return text;
}

std::vector<Stage> stagesOf(const Chain& chain, Fusion fusion) {
    // Longer runs save little more, and take a compiler ever longer.
    constexpr std::size_t kMostFused = 8;
    chain.output();
    std::vector<Stage> stages;
    for (const ChainStep& step : chain.steps) {
        if (step.state != StepState::Ready) {
            continue;
        }
        const bool mayFuse = fusion != Fusion::Off && !stages.empty() &&
                             (fusion == Fusion::On || (isPerElement(*stages.back().computation) &&
                                                       isPerElement(*step.computation))) &&
                             stages.back().steps.size() < kMostFused;
        if (auto fused = mayFuse ? fuse(stages.back().computation, step.computation) : nullptr) {
            stages.back().computation = std::move(fused);
            stages.back().steps.push_back(&step);
        } else {
            stages.push_back(Stage::of(step));
        }
    }
    return stages;
}

std::vector<Region> bandsOf(const TensorDesc& output, std::int64_t images, std::int64_t rows) {
    const Dims& size = output.size;
    std::vector<Region> bands;
    for (std::int64_t n = 0; n < size.n; n += images) {
        for (std::int64_t y = 0; y < size.h; y += rows) {
            bands.push_back(
                {{n, 0, y, 0}, {std::min(images, size.n - n), size.c, std::min(rows, size.h - y), size.w}});
        }
    }
    return bands;
}

std::vector<Region> regionsFor(const std::vector<Stage>& stages, const Region& band) {
    std::vector<Region> regions(stages.size() + 1, band);
    for (std::size_t i = stages.size(); i-- > 0;) {
        regions[i] = stages[i].computation->inputRegion(regions[i + 1]);
    }
    return regions;
}

}  // namespace tl
