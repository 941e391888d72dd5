#pragma once

#include "core/compare/layer_source.h"
#include "core/engine/engine.h"

namespace tl::ui {

struct Snapshot;

/// Where a side gets its values. Both parts are called on the side's worker.
struct ResultSource {
    /// A result for each node, as Engine::evaluate gives.
    std::function<std::vector<Result>(Engine&, const Snapshot&, const std::stop_token&,
                                      const Engine::Progress&)>
        nodes;
    /// One layer, which has values, of the model at that node.
    std::function<Result(Engine&, const Snapshot&, int node, std::size_t layer)> layer;
};

/// Runs the chain.
ResultSource chainResults();
/// Runs it with its models in the other precision.
ResultSource otherPrecisionResults();
/// Each step's first input in place of its output, and likewise for a layer.
ResultSource stepInputs();
/// One tensor for every node. `source` holds it.
ResultSource fixedResult(const LoadedTensor& loaded, const KeyedTensor& source);
/// What was recorded, as far as the input and the steps are the record's.
ResultSource recordedResults(const std::shared_ptr<const Record>& record, const LayerSources& layers);
/// The layers that another runtime has written, and a model's output where that is among them.
ResultSource dumpedLayers(const LayerDump& dump);

/// f32 where the first model has f16, and else f16.
Pipeline inOtherPrecision(const Pipeline& pipeline);

}  // namespace tl::ui
