#include "core/engine/layer_runner.h"

#include <limits>

#include <fmt/core.h>

#include "core/engine/top_classes.h"

namespace tl {

LayerRunner::LayerRunner(Engine& engine, const Expansion& expansion, const std::vector<Result>& inputs,
                         std::stop_token stop)
    : engine_(&engine),
      expansion_(&expansion),
      stop_(std::move(stop)),
      lastUses_(expansion.steps.size() + 1) {
    for (const ChainStep& step : expansion.steps) {
        std::ranges::for_each(step.inputs, [&](int node) { lastUses_[node] = step.number; });
        lastUses_[step.number] = step.number;
    }
    for (const Layer& layer : expansion.layers) {
        lastUses_[layer.innerNode] = std::max(lastUses_[layer.innerNode], static_cast<int>(layer.steps.end));
    }
    for (int node = 0; node < std::ssize(inputs); ++node) {
        lastUses_[node] = std::numeric_limits<int>::max();
        replace(node, inputs[node]);
    }
}

const Digest& LayerRunner::keyAt(int node) {
    for (auto next = static_cast<int>(keys_.size()); next <= node; ++next) {
        keys_.push_back(givenKeys_.contains(next) ? givenKeys_.at(next)
                                                  : keyOf(expansion_->stepAt(next), [&](std::size_t place) {
                                                        return keys_[expansion_->stepAt(next).inputs[place]];
                                                    }));
    }
    return keys_[node];
}

void LayerRunner::replace(int node, const Result& values) {
    givenKeys_[node] = values.key;
    keys_.resize(std::min<std::size_t>(keys_.size(), node));
    held_[node] = values;
    std::erase_if(held_, [&](const auto& entry) {
        return entry.first > node && entry.second.key != keyAt(entry.first);
    });
}

Result LayerRunner::resultOf(int node) {
    std::set<int> missing;
    for (std::vector open{node}; !open.empty();) {
        const int next = open.back();
        open.pop_back();
        if (held_.contains(next) || missing.contains(next)) {
            continue;
        }
        if (std::optional<Result> cached = engine_->findCached(keyAt(next))) {
            held_[next] = std::move(*cached);
        } else {
            missing.insert(next);
            std::ranges::copy(expansion_->stepAt(next).inputs, std::back_inserter(open));
        }
    }
    const auto releaseBefore = [this](int step) {
        std::erase_if(held_, [&](const auto& entry) { return lastUses_[entry.first] < step; });
    };
    for (const int next : missing) {
        releaseBefore(next);
        const ChainStep& step = expansion_->stepAt(next);
        std::vector<Result> inputs;
        std::ranges::transform(step.inputs, std::back_inserter(inputs),
                               [this](int input) { return held_.at(input); });
        if (const auto failed = std::ranges::find(inputs, nullptr, &Result::tensor); failed != inputs.end()) {
            held_[next] = *failed;
        } else if (Result& result = held_[next] = engine_->evaluateStep(step, inputs, stop_);
                   !result.tensor) {
            result.deviceError = fmt::format("at {}, {}", step.layer, result.deviceError);
        }
    }
    releaseBefore(node);
    return held_.at(node);
}

Result LayerRunner::innerResultOf(const Layer& layer) {
    Result total;
    for (auto node = static_cast<int>(layer.steps.first); node < layer.steps.end; ++node) {
        if (const Result own = resultOf(node);
            !is<KernelFreeComputation>(*expansion_->stepAt(node).computation)) {
            total.schedule = own.ms > total.ms / 2 ? own.schedule : total.schedule;
            total.ms += own.ms;
            total.fallback = own.fallback.empty() ? total.fallback : own.fallback;
        }
    }
    const Result last = resultOf(layer.innerNode);
    total.tensor = last.tensor;
    total.key = last.key;
    total.deviceError = last.deviceError;
    return total;
}

Result runModel(Engine& engine, const Expansion& expansion, const std::vector<Result>& inputs,
                const std::stop_token& stop) {
    const int output = expansion.layers[expansion.output].node;
    const std::vector<bool> isNeeded = nodesNeededFor(expansion.steps, {output});
    LayerRunner runner(engine, expansion, inputs, stop);
    Result total{.schedule = std::string(kByLayers)};
    for (int node = static_cast<int>(inputs.size()); node <= output; ++node) {
        const Result own = isNeeded[node] ? runner.resultOf(node) : Result();
        if (!own.deviceError.empty()) {
            return own;
        }
        total.ms += own.ms;
        total.compileMs += own.compileMs;
        if (total.fallback.empty() && !own.fallback.empty()) {
            total.fallback = fmt::format("first at {}, {}", expansion.stepAt(node).layer, own.fallback);
        }
    }
    // The cache drops only what nobody else holds, so its two entries for these values must not share a
    // count.
    const auto holder = std::make_shared<SharedDeviceTensor>(runner.resultOf(output).tensor);
    total.tensor = {holder, holder->get()};
    total.finding = topClasses(expansion, [&] { return engine.device().valuesOf(*total.tensor); });
    return total;
}

}  // namespace tl
