#include "core/pipeline/plan.h"

#include <algorithm>

#include "core/ops/computation.h"
#include "core/ops/fusion/fault_count.h"
#include "core/ops/fusion/fusion.h"

namespace tl {
namespace {

bool allowsFusing(Fusion fusion, bool countsFaults, const Computation& first, const Computation& second) {
    if ((isPerElement(first) || takesEpilogue(first)) && isPerElement(second)) {
        return fusion != Fusion::Off;
    }
    return fusion == Fusion::On && (!countsFaults || (!mayHaveFaults(first) && !mayHaveFaults(second)));
}

/// The place of the step that makes the node, if it is one of `steps`.
std::optional<std::size_t> makerOf(int node, const std::vector<const ChainStep*>& steps) {
    const auto found = std::ranges::find(steps, node, &ChainStep::number);
    return found != steps.end() ? std::optional(found - steps.begin()) : std::nullopt;
}

/// Nothing where the step cannot share the stage's kernel.
std::optional<Stage> followedBy(Stage stage, const ChainStep& step) {
    Rereads rereads;
    for (std::size_t input = 1; input < step.inputs.size(); ++input) {
        if (const std::optional<std::size_t> maker = makerOf(step.inputs[input], stage.steps)) {
            rereads[input] = *maker;
        } else {
            stage.inputs.push_back(step.inputs[input]);
        }
    }
    stage.computation = fuse(stage.computation, step.computation, rereads);
    stage.steps.push_back(&step);
    return stage.computation ? std::optional(std::move(stage)) : std::nullopt;
}

/// Only a stage's last result is stored, so nothing outside it may use the others.
bool hidesNoResult(const Stage& stage, const std::vector<int>& uses) {
    return std::all_of(stage.steps.begin(), stage.steps.end() - 1, [&](const ChainStep* maker) {
        std::ptrdiff_t reads = 0;
        for (const ChainStep* reader : stage.steps) {
            reads += std::ranges::count(reader->inputs, maker->number);
        }
        return reads == uses[maker->number];
    });
}

/// As many of the first steps as can share a kernel. `uses` counts the readers of each node.
Stage longestStageOf(std::span<const ChainStep* const> steps, const std::vector<int>& uses, Fusion fusion,
                     bool countsFaults) {
    // Longer runs save little more, and take a compiler ever longer.
    constexpr std::size_t kMostFused = 8;
    Stage longest = Stage::of(*steps.front());
    std::optional<Stage> growing = longest;
    for (const ChainStep* step : steps.first(std::min(kMostFused, steps.size())).subspan(1)) {
        const bool mayFuse = growing->output() == step->inputs.front() &&
                             allowsFusing(fusion, countsFaults, *growing->computation, *step->computation);
        growing = mayFuse ? followedBy(std::move(*growing), *step) : std::nullopt;
        if (!growing) {
            break;
        }
        if (hidesNoResult(*growing, uses)) {
            longest = *growing;
        }
    }
    return longest;
}

}  // namespace

Digest Stage::digest() const {
    Digest all;
    for (const ChainStep* step : steps) {
        all = all.then(step->digest);
        for (std::size_t input = 1; input < step->inputs.size(); ++input) {
            all = all.then(std::to_string(makerOf(step->inputs[input], steps).value_or(steps.size())));
        }
    }
    return all;
}

std::string Stage::label() const {
    std::string text;
    for (const ChainStep* step : steps) {
        text += (text.empty() ? "" : ", ") + step->label();
    }
    return text;
}

std::vector<Stage> stagesOf(const Chain& chain, Fusion fusion, bool countsFaults, std::vector<int> wanted) {
    wanted.resize(std::max<std::size_t>(1, wanted.size()), static_cast<int>(chain.steps.size()));
    const std::vector<bool> isNeeded = nodesNeededFor(chain.steps, wanted);

    std::vector<const ChainStep*> running;
    std::vector<int> uses(isNeeded.size());
    for (const int node : wanted) {
        ++uses[chain.producerOf(node)];
    }
    for (const ChainStep& step : chain.steps) {
        if (step.state == StepState::Ready && isNeeded[step.number] && step.loadedTensor() == nullptr) {
            running.push_back(&step);
            std::ranges::for_each(step.inputs, [&](int node) { ++uses[node]; });
        }
    }

    std::vector<Stage> stages;
    for (std::span rest = running; !rest.empty(); rest = rest.subspan(stages.back().steps.size())) {
        stages.push_back(longestStageOf(rest, uses, fusion, countsFaults));
    }
    return stages;
}

}  // namespace tl
