#pragma once

#include "core/engine/engine.h"

namespace tl {

/// What stands for the schedule of a model, whose layers each have their own.
inline constexpr std::string_view kByLayers = "layer by layer";

/// Computes the nodes of a model on request, each step alone and through the engine's cache. It holds a
/// result only until the last step that reads it, so it is quickest when it is asked in order.
class LayerRunner {
public:
    /// The engine and the expansion must outlive it.
    LayerRunner(Engine& engine, const Expansion& expansion, const std::vector<Result>& inputs,
                std::stop_token stop = {});

    /// A fault of the device goes into the result. Throws Cancelled.
    Result resultOf(int node);
    /// The layer's `innerNode`, with the time of all of its steps.
    Result innerResultOf(const Layer& layer);
    /// From now on, the steps after `node` read these values in its place.
    void replace(int node, const Result& values);

private:
    const Digest& keyAt(int node);

    Engine* engine_;
    const Expansion* expansion_;
    std::stop_token stop_;
    /// For each node, the last step at which it can be asked for in order.
    std::vector<int> lastUses_;
    /// Of the nodes from the first on, as far as they are known.
    std::vector<Digest> keys_;
    std::map<int, Digest> givenKeys_;
    std::map<int, Result> held_;
};

/// The model's output, with the time of all the steps that it needs.
Result runModel(Engine& engine, const Expansion& expansion, const std::vector<Result>& inputs,
                const std::stop_token& stop);

}  // namespace tl
