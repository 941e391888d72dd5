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

}  // namespace

std::string Stage::label() const {
    std::string text;
    for (const ChainStep* step : steps) {
        text += (text.empty() ? "" : ", ") + step->label();
    }
    return text;
}

std::vector<Stage> stagesOf(const Chain& chain, Fusion fusion, bool countsFaults, std::vector<int> wanted) {
    // Longer runs save little more, and take a compiler ever longer.
    constexpr std::size_t kMostFused = 8;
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
    for (const ChainStep* step : running) {
        Stage* last = stages.empty() ? nullptr : &stages.back();
        // A fused result is never stored, so nothing else may need it.
        const bool mayFuse = last != nullptr && last->output() == step->inputs.front() &&
                             uses[last->output()] == 1 && last->steps.size() < kMostFused &&
                             allowsFusing(fusion, countsFaults, *last->computation, *step->computation);
        if (auto fused = mayFuse ? fuse(last->computation, step->computation) : nullptr) {
            last->computation = std::move(fused);
            last->steps.push_back(step);
            last->inputs.insert(last->inputs.end(), step->inputs.begin() + 1, step->inputs.end());
        } else {
            stages.push_back(Stage::of(*step));
        }
    }
    return stages;
}

}  // namespace tl
