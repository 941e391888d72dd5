#include "core/io/onnx/node_order.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

namespace tl {
namespace {

/// For each tensor, the node that makes it, or nothing for an input and for weights.
using Makers = std::map<std::string_view, std::optional<std::size_t>>;

Makers makersOf(const Model& model) {
    Makers makers{{"", std::nullopt}};
    const auto add = [&](const std::string& name, std::optional<std::size_t> node) {
        if (!makers.emplace(name, node).second && !(name.empty() && node)) {
            throw UserError(fmt::format("it has two tensors named '{}'", name));
        }
    };
    std::ranges::for_each(model.inputs, [&](const ModelPort& input) { add(input.name, {}); });
    std::ranges::for_each(model.weights, [&](const auto& entry) { add(entry.first, {}); });
    std::ranges::for_each(model.unreadWeights, [&](const auto& entry) { add(entry.first, {}); });
    for (std::size_t i = 0; i < model.nodes.size(); ++i) {
        std::ranges::for_each(model.nodes[i].outputs, [&](const std::string& name) { add(name, i); });
    }
    return makers;
}

}  // namespace

void sortNodes(Model& model) {
    const Makers makers = makersOf(model);
    const auto makerOf = [&](const std::string& name) {
        if (!makers.contains(name)) {
            throw UserError(fmt::format("nothing in it makes the tensor '{}'", name));
        }
        return makers.at(name);
    };
    for (const ModelPort& output : model.outputs) {
        makerOf(output.name.empty() ? "(no name)" : output.name);
    }

    std::vector<std::vector<std::size_t>> readers(model.nodes.size());
    std::vector<int> waitsFor(model.nodes.size());
    std::set<std::size_t> ready;
    for (std::size_t i = 0; i < model.nodes.size(); ++i) {
        for (const std::string& name : model.nodes[i].inputs) {
            if (const std::optional<std::size_t> maker = makerOf(name)) {
                readers[*maker].push_back(i);
                ++waitsFor[i];
            }
        }
        if (waitsFor[i] == 0) {
            ready.insert(i);
        }
    }
    std::vector<ModelNode> sorted;
    while (!ready.empty()) {
        const std::size_t next = ready.extract(ready.begin()).value();
        sorted.push_back(model.nodes[next]);
        std::ranges::copy_if(readers[next], std::inserter(ready, ready.end()),
                             [&](std::size_t reader) { return --waitsFor[reader] == 0; });
    }
    if (const auto stuck = std::ranges::find_if(waitsFor, std::identity()); stuck != waitsFor.end()) {
        const ModelNode& node = model.nodes[stuck - waitsFor.begin()];
        throw UserError(fmt::format("its graph has a cycle, at or before the {} that makes '{}'", node.op,
                                    node.outputs.empty() ? "" : node.outputs.front()));
    }
    model.nodes = std::move(sorted);
}

}  // namespace tl
