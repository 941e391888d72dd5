#pragma once

#include "core/pipeline/chain.h"

// Fusion and tiling: pure functions of a chain.
namespace tl {

/// What a device runs in one go: one step, or several fused.
struct Stage {
    std::shared_ptr<const Computation> computation;
    /// Point into the chain.
    std::vector<const ChainStep*> steps;

    static Stage of(const ChainStep& step) { return {step.computation, {&step}}; }
    /// "step 2 (normalize)", or several of those.
    std::string label() const;
};

/// `PerElement` leaves rearrangements alone.
enum class Fusion { Off, PerElement, On };

/// The chain's enabled steps in order. Throws UserError for the first step that failed. With
/// `countsFaults`, a step that can have any stays out of a rearrangement's kernel, which cannot count them.
std::vector<Stage> stagesOf(const Chain& chain, Fusion fusion, bool countsFaults = false);

/// Bands of at most `rows` rows of at most `images` images that cover `output`.
std::vector<Region> bandsOf(const TensorDesc& output, std::int64_t images, std::int64_t rows);
/// The region of the chain's input and then of each stage's output that `band` of the last needs.
std::vector<Region> regionsFor(const std::vector<Stage>& stages, const Region& band);

struct MemoryLimits {
    /// What a stage may hold at once: its input, its output and what is between them.
    std::int64_t total = 0;
    std::int64_t largestBuffer = 0;
};

/// The images and rows of the output in one tile.
struct TileSize {
    std::int64_t images = 0;
    std::int64_t rows = 0;
};

/// Halves the tile until each of every stage fits. Nothing where not even one row does.
std::optional<TileSize> largestTile(const std::vector<Stage>& stages, const MemoryLimits& limits);
/// The step, what its smallest tile needs and the limit, for a stage that has no tile.
std::string whyNoTile(const Stage& stage, const MemoryLimits& limits);

}  // namespace tl
