#include "core/pipeline/plan.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/ops/fusion/fault_count.h"
#include "core/ops/fusion/fusion.h"

namespace tl {

namespace {

/// The most that any tile needs. Tiles at the edges can differ, so all are looked at.
MemoryLimits needOf(const std::vector<Stage>& stages, const TileSize& tile) {
    MemoryLimits need;
    for (const Region& band : bandsOf(stages.back().computation->output(), tile.images, tile.rows)) {
        const std::vector<Region> regions = regionsFor(stages, band);
        for (std::size_t i = 0; i < stages.size(); ++i) {
            const Computation& computation = *stages[i].computation;
            const std::int64_t in = computation.input().cropped(regions[i]).byteCount();
            const std::int64_t out = computation.output().cropped(regions[i + 1]).byteCount();
            const std::int64_t scratch = computation.scratchBytes(regions[i], regions[i + 1]);
            need = {std::max(need.total, in + out + scratch),
                    std::max({need.largestBuffer, in, out, scratch})};
        }
    }
    return need;
}

bool isUsersKernel(const Stage& stage) {
    return stage.computation->timeLimit().has_value();
}

bool allowsFusing(Fusion fusion, bool countsFaults, const Computation& first, const Computation& second) {
    if (isPerElement(first) && isPerElement(second)) {
        return fusion != Fusion::Off;
    }
    return fusion == Fusion::On && (!countsFaults || (!mayHaveFaults(first) && !mayHaveFaults(second)));
}

}  // namespace

std::string Stage::label() const {
    std::string text;
    for (const ChainStep* step : steps) {
        text += (text.empty() ? "" : ", ") + step->label();
    }
    return text;
}

std::vector<Stage> stagesOf(const Chain& chain, Fusion fusion, bool countsFaults) {
    // Longer runs save little more, and take a compiler ever longer.
    constexpr std::size_t kMostFused = 8;
    chain.output();
    std::vector<Stage> stages;
    for (const ChainStep& step : chain.steps) {
        if (step.state != StepState::Ready) {
            continue;
        }
        const bool mayFuse =
            !stages.empty() && stages.back().steps.size() < kMostFused &&
            allowsFusing(fusion, countsFaults, *stages.back().computation, *step.computation);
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
        const Computation& computation = *stages[i].computation;
        // A whole output takes its whole input, so that an untiled run copies nothing.
        regions[i] = regions[i + 1] == computation.output().whole() ? computation.input().whole()
                                                                    : computation.inputRegion(regions[i + 1]);
    }
    return regions;
}

std::optional<TileSize> largestTile(const std::vector<Stage>& stages, const MemoryLimits& limits) {
    const Dims& size = stages.back().computation->output().size;
    const bool canSplit = std::ranges::none_of(stages, isUsersKernel);
    for (TileSize tile{size.n, size.h};;) {
        const MemoryLimits need = needOf(stages, tile);
        if (need.total <= limits.total && need.largestBuffer <= limits.largestBuffer) {
            return tile;
        }
        if (!canSplit || (tile.rows == 1 && tile.images == 1)) {
            return std::nullopt;
        }
        // Rows go first, since a step such as space_to_batch makes all its images from the same ones.
        constexpr std::int64_t kThinBand = 32;
        std::int64_t& side = tile.rows > kThinBand || tile.images == 1 ? tile.rows : tile.images;
        side = (side + 1) / 2;
    }
}

std::string whyNoTile(const Stage& stage, const MemoryLimits& limits) {
    const Dims& size = stage.computation->output().size;
    const MemoryLimits need =
        needOf({stage}, isUsersKernel(stage) ? TileSize{size.n, size.h} : TileSize{1, 1});
    const bool isOneBuffer = need.largestBuffer > limits.largestBuffer;
    const auto mebibytes = [](std::int64_t bytes) { return static_cast<double>(bytes) / 0x1p20; };
    return fmt::format("{} cannot be split further: it needs {:.1f} MiB {}, and the limit is {:.1f} MiB",
                       stage.label(), mebibytes(isOneBuffer ? need.largestBuffer : need.total),
                       isOneBuffer ? "in one buffer" : "on the device",
                       mebibytes(isOneBuffer ? limits.largestBuffer : limits.total));
}

}  // namespace tl
