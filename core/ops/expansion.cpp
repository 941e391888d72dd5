#include "core/ops/expansion.h"

#include <fmt/core.h>

#include "core/base/nearest_name.h"

namespace tl {

std::optional<std::size_t> Expansion::findLayer(std::string_view name) const {
    const auto found = std::ranges::find(layers, name, &Layer::name);
    return found != layers.end() ? std::optional<std::size_t>(found - layers.begin()) : std::nullopt;
}

std::size_t Expansion::layerWithValues(std::string_view name) const {
    const std::optional<std::size_t> found = findLayer(name);
    if (!found) {
        std::vector<std::string_view> names(layers.size());
        std::ranges::transform(layers, names.begin(),
                               [](const Layer& layer) -> std::string_view { return layer.name; });
        throw UserError(unknownName("tensor", name, names));
    }
    if (!layers[*found].hasValues()) {
        throw UserError(fmt::format("'{}' has no values: {}", name, layers[*found].obstacle));
    }
    return *found;
}

int Expansion::depthOf(std::size_t layer) const {
    std::vector<int> depths(layer + 1);
    for (std::size_t i = 0; i <= layer; ++i) {
        for (const std::size_t input : layers[i].inputs) {
            depths[i] = std::max(depths[i], depths[input]);
        }
        depths[i] += layers[i].kind == Layer::Kind::Computed ? 1 : 0;
    }
    return depths.back();
}

ExpandedComputation::ExpandedComputation(std::shared_ptr<const Expansion> expansion)
    : KernelFreeComputation(expansion->inputs, expansion->descAt(expansion->layers[expansion->output].node)),
      expansion_(std::move(expansion)) {
    const std::vector<bool> isNeeded =
        nodesNeededFor(expansion_->steps, {expansion_->layers[expansion_->output].node});
    for (const ChainStep& step : expansion_->steps) {
        if (isNeeded[step.number] && step.computation && !is<KernelFreeComputation>(*step.computation)) {
            flops_ += step.computation->flops();
            bytesMoved_ += step.computation->bytesMoved();
        }
    }
}

double ExpandedComputation::reference(const TileReader& /*in*/, const Dims& /*at*/) const {
    throw std::logic_error("an expanded step has only the references of its own steps");
}

std::vector<bool> nodesNeededFor(std::span<const ChainStep> steps, const std::vector<int>& wanted) {
    std::vector<bool> isNeeded(steps.size() + 1);
    for (const int node : wanted) {
        isNeeded.at(node) = true;
    }
    for (std::size_t node = steps.size(); node > 0; --node) {
        for (const int input : steps[node - 1].inputs) {
            isNeeded[input] = isNeeded[input] || isNeeded[node];
        }
    }
    return isNeeded;
}

}  // namespace tl
