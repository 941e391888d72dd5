#include "core/pipeline/taken_results.h"

#include <set>

#include <fmt/core.h>
#include <fnmatch.h>

#include "core/pipeline/wiring.h"

namespace tl {
namespace {

std::vector<std::size_t> layersNamed(const Expansion& model, const std::string& pattern) {
    if (model.findLayer(pattern) || pattern.find('*') == std::string::npos) {
        return {model.layerWithValues(pattern)};
    }
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < model.layers.size(); ++i) {
        const Layer& layer = model.layers[i];
        if (!layer.op.empty() && layer.hasValues() && fnmatch(pattern.c_str(), layer.name.c_str(), 0) == 0) {
            found.push_back(i);
        }
    }
    if (found.empty()) {
        throw UserError(fmt::format("no layer with values has a name like '{}'", pattern));
    }
    return found;
}

}  // namespace

TakeRequest TakeRequest::parse(const std::string& text, const std::vector<Step>& steps) {
    const int node = findNode(steps, text.substr(0, text.find('/')));
    if (text.find('/') != std::string::npos && (node == 0 || !steps[node - 1].isModel())) {
        throw UserError(fmt::format(
            "'{}' names a tensor inside a step, which only a model that is switched on has", text));
    }
    return {text, node};
}

std::vector<TakenResult> resolve(const std::vector<TakeRequest>& requests, const Chain& chain) {
    std::vector<TakenResult> taken;
    for (const auto& [text, node] : requests) {
        const std::size_t start = text.find('/') + 1;
        if (start == 0) {
            taken.push_back({text, {node}});
            continue;
        }
        const ChainStep& step = chain.steps.at(node - 1);
        if (!step.expansion) {
            chain.output();
        }
        try {
            for (const std::size_t layer : layersNamed(*step.expansion, text.substr(start))) {
                taken.push_back({text.substr(0, start) + step.expansion->layers[layer].name, {node, layer}});
            }
        } catch (const UserError& error) {
            throw UserError(fmt::format("{}: {}", step.label(), error.what()));
        }
    }
    std::set<std::string> names;
    std::erase_if(taken, [&](const TakenResult& each) { return !names.insert(each.name).second; });
    return taken;
}

std::string prefixOf(const std::vector<Step>& steps, int node) {
    const std::string& name = steps.at(node - 1).name();
    return name.empty() ? std::to_string(node) : name;
}

}  // namespace tl
