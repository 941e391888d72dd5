// Which of a chain's steps run, and which of them share a kernel.
#pragma once

#include "core/ops/expansion.h"
#include "core/pipeline/chain.h"

namespace tl {

/// What a device runs in one go: one step, or several fused.
struct Stage {
    std::shared_ptr<const Computation> computation;
    /// Point into the chain.
    std::vector<const ChainStep*> steps;
    /// The nodes that the computation's inputs are.
    std::vector<int> inputs;

    static Stage of(const ChainStep& step) { return {step.computation, {&step}, step.inputs}; }

    /// The node that it makes.
    int output() const { return steps.back()->number; }
    /// Of its steps' values, and of which of them read each other.
    Digest digest() const;
    /// "step 2 (normalize)", or several of those.
    std::string label() const;
};

/// `PerElement` leaves rearrangements alone.
enum class Fusion { Off, PerElement, On };

/// What must run, in order, to make the `wanted` nodes, or the last if there are none. A load is no stage.
/// The chain must be flat, and the wanted nodes' steps ready. With `countsFaults`, a step that can have any
/// stays out of a rearrangement's kernel, which cannot count them.
std::vector<Stage> stagesOf(const Chain& chain, Fusion fusion, bool countsFaults = false,
                            std::vector<int> wanted = {});

}  // namespace tl
