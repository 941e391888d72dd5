#include "core/pipeline/flat_chain.h"

#include "core/ops/expansion.h"

namespace tl {
namespace {

/// Adds a copy of the step that reads the flat `nodes` in place of its own, and returns its node.
int appendStep(Chain& flat, ChainStep step, int owner, const std::vector<int>& nodes) {
    step.owner = owner;
    step.number = static_cast<int>(flat.steps.size()) + 1;
    std::ranges::transform(step.inputs, step.inputs.begin(), [&](int node) { return nodes[node]; });
    return flat.steps.emplace_back(std::move(step)).number;
}

/// Returns the flat node for each of the expansion's own that `wanted` needs.
std::vector<int> appendExpansion(Chain& flat, const ChainStep& model, const std::vector<int>& wanted,
                                 const std::vector<int>& outerNodes) {
    const Expansion& expansion = *model.expansion;
    const std::vector<bool> isNeeded = nodesNeededFor(expansion.steps, wanted);
    std::vector<int> nodes(isNeeded.size());
    for (int node = 0; node < std::ssize(nodes); ++node) {
        if (expansion.isInput(node)) {
            nodes[node] = outerNodes[model.inputs[node]];
        } else if (isNeeded[node]) {
            nodes[node] = appendStep(flat, expansion.stepAt(node), model.number, nodes);
        }
    }
    return nodes;
}

}  // namespace

FlatChain FlatChain::of(const Chain& nested, std::vector<Address> addresses) {
    addresses.resize(std::max<std::size_t>(1, addresses.size()), {static_cast<int>(nested.steps.size())});
    // A layer needs its model's inputs, but not its output.
    std::vector<int> outputs;
    for (const auto& [node, layer] : addresses) {
        std::ranges::copy(layer ? nested.steps.at(node - 1).inputs : std::vector{node},
                          std::back_inserter(outputs));
    }
    const std::vector<bool> isNeeded = nodesNeededFor(nested.steps, outputs);

    FlatChain flat{{nested.input}};
    std::vector<int> nodes{0};
    std::map<int, std::vector<int>> innerNodes;
    for (const ChainStep& step : nested.steps) {
        if (step.state == StepState::Failed && (!step.expansion || isNeeded[step.number])) {
            throw faultOf(step);
        }
        if (!step.expansion) {
            nodes.push_back(appendStep(flat.chain, step, step.number, nodes));
            continue;
        }
        const std::vector<Layer>& layers = step.expansion->layers;
        std::vector<int> wanted(isNeeded[step.number] ? 1 : 0, layers[step.expansion->output].node);
        for (const auto& [node, layer] : addresses) {
            if (node == step.number && layer) {
                wanted.push_back(layers.at(*layer).node);
            }
        }
        const std::vector<int>& inner = innerNodes[step.number] =
            appendExpansion(flat.chain, step, wanted, nodes);
        nodes.push_back(inner[layers[step.expansion->output].node]);
    }
    for (const auto& [node, layer] : addresses) {
        flat.wanted.push_back(layer
                                  ? innerNodes.at(node)[nested.steps[node - 1].expansion->layers[*layer].node]
                                  : nodes.at(node));
    }
    return flat;
}

}  // namespace tl
