#pragma once

#include "core/ops/chain_step.h"
#include "core/pipeline/pipeline.h"

namespace tl {

class AssetStore;

/// Of a step that failed, with its remedy as options of a command.
UserError faultOf(const ChainStep& step);

/// A pipeline bound to its files and to an input's description: every shape and error is known.
struct Chain {
    TensorDesc input;
    /// One for each step of the pipeline.
    std::vector<ChainStep> steps;

    /// Never throws for a step's fault: that goes into the step. A step with the same digest and inputs as
    /// one of `previous` shares its computation.
    static Chain prepare(const Pipeline& pipeline, const TensorDesc& input, AssetStore& assets,
                         const Chain* previous = nullptr);

    /// What comes out of that step, or the input for 0. Nothing where it or a step that it needs failed.
    std::optional<TensorDesc> outputAfter(std::size_t node) const;
    /// The node itself, or the one that it passes on where it is switched off.
    int producerOf(int node) const;
    /// Throws UserError for the first step that failed.
    TensorDesc output() const;
    /// Those of every step.
    std::vector<Note> notes() const;
};

}  // namespace tl
