#include "ui/evaluation/result_source.h"

#include <fmt/core.h>

#include "core/compare/comparison.h"
#include "core/engine/layer_runner.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/taken_results.h"
#include "ui/document/snapshot.h"

namespace tl::ui {
namespace {

Result recordedResult(Engine& engine, const Record& record, const Snapshot& snapshot, std::size_t node) {
    if (record.input.valuesKey != snapshot.input->source.valuesKey) {
        return {.deviceError = "the record was made from another input"};
    }
    if (const std::size_t shared = record.stepsSharedWith(snapshot.chain); node > shared) {
        return {.deviceError = fmt::format("the record's chain differs from step {} on", shared + 1)};
    }
    Result result = engine.placeCached(record.input.derived(record.at(node), std::to_string(node)));
    result.isCached = false;
    result.ms = record.uploadMs;
    if (node > 0) {
        const RecordedStep& step = record.steps[node - 1];
        result = {result.tensor, result.key,    step.ms,       0,
                  false,         step.schedule, step.fallback, result.deviceError};
    }
    return result;
}

Result layerOf(Engine& engine, const KeyedTensor& source, Chain chain, int node, std::size_t layer) {
    const ChainStep step = chain.steps.at(node - 1);
    chain.steps.resize(node - 1);
    const std::vector<Result> earlier = engine.evaluate(source, chain);
    std::vector<Result> inputs;
    std::ranges::transform(step.inputs, std::back_inserter(inputs),
                           [&](int input) { return earlier[input]; });
    if (!step.expansion || !step.expansion->layers.at(layer).hasValues()) {
        return {.deviceError = step.error};
    }
    return LayerRunner(engine, *step.expansion, inputs).resultOf(step.expansion->layers[layer].node);
}

Result resultFrom(Engine& engine, const LayerSource& source, std::size_t layer) try {
    const std::optional<Tensor> values = source(layer);
    return values ? engine.placeCached(KeyedTensor(*values))
                  : Result{.deviceError = "B does not have this layer"};
} catch (const UserError& error) {
    return {.deviceError = error.what()};
}

}  // namespace

Pipeline inOtherPrecision(const Pipeline& pipeline) {
    const auto model = std::ranges::find_if(pipeline.steps, &Step::isModel);
    const bool isHalf = model != pipeline.steps.end() && model->values().contains("precision");
    return withPrecision(pipeline, isHalf ? DType::F32 : DType::F16);
}

ResultSource chainResults() {
    return {[](Engine& engine, const Snapshot& snapshot, const std::stop_token& stop,
               const Engine::Progress& progress) {
                return engine.evaluate(snapshot.input->source, snapshot.chain, stop, progress);
            },
            [](Engine& engine, const Snapshot& snapshot, int node, std::size_t layer) {
                return layerOf(engine, snapshot.input->source, snapshot.chain, node, layer);
            }};
}

ResultSource otherPrecisionResults() {
    struct Prepared {
        AssetStore assets;
        Chain chain;
    };
    const auto other = std::make_shared<Prepared>();
    return {[other](Engine& engine, const Snapshot& snapshot, const std::stop_token& stop,
                    const Engine::Progress& progress) {
                const Pipeline pipeline = inOtherPrecision(
                    Pipeline{snapshot.input->options, snapshot.steps}.forInput(snapshot.input->file.path));
                other->assets.keepOnly(pipeline);
                other->chain = Chain::prepare(pipeline, snapshot.chain.input, other->assets, &other->chain);
                std::vector<Result> results =
                    engine.evaluate(snapshot.input->source, other->chain, stop, progress);
                for (const ChainStep& step : other->chain.steps) {
                    results[step.number].deviceError += step.error;
                }
                return results;
            },
            [other](Engine& engine, const Snapshot& snapshot, int node, std::size_t layer) {
                return layerOf(engine, snapshot.input->source, other->chain, node, layer);
            }};
}

ResultSource stepInputs() {
    const auto nodes = [](Engine& engine, const Snapshot& snapshot, const std::stop_token& stop,
                          const Engine::Progress& progress) {
        const auto delayed = [&](const std::vector<Result>& results) {
            std::vector<Result> inputs{results.front()};
            for (const ChainStep& step :
                 std::span(snapshot.chain.steps).first(std::min(results.size(), snapshot.steps.size()))) {
                // A load has nothing before it but the chain's input.
                inputs.push_back(results[step.inputs.empty() ? 0 : step.inputs.front()]);
            }
            return inputs;
        };
        Chain allButLast = snapshot.chain;
        allButLast.steps.resize(std::max(0, snapshot.nodeCount() - 2));
        return delayed(
            engine.evaluate(snapshot.input->source, allButLast, stop,
                            [&](const std::vector<Result>& results) { progress(delayed(results)); }));
    };
    return {nodes, [](Engine& engine, const Snapshot& snapshot, int node, std::size_t layer) {
                const std::vector<std::size_t>& inputs =
                    snapshot.chain.steps[node - 1].expansion->layers[layer].inputs;
                return layerOf(engine, snapshot.input->source, snapshot.chain, node,
                               inputs.empty() ? layer : inputs.front());
            }};
}

ResultSource fixedResult(const LoadedTensor& loaded, const KeyedTensor& source) {
    const auto likenedTo = [=](Engine& engine, const TensorDesc& desc) {
        const Tensor likened = readAgainst(loaded, desc).values.tensor;
        return engine.placeCached(source.derived(likened, likened.desc().text()));
    };
    return {[=](Engine& engine, const Snapshot& snapshot, const std::stop_token& /*stop*/,
                const Engine::Progress& /*progress*/) {
                std::vector<Result> results(snapshot.nodeCount());
                for (std::size_t node = 0; node < results.size(); ++node) {
                    results[node] =
                        likenedTo(engine, snapshot.chain.outputAfter(node).value_or(loaded.tensor.desc()));
                }
                return results;
            },
            [=](Engine& engine, const Snapshot& snapshot, int node, std::size_t layer) {
                const Expansion& model = *snapshot.chain.steps[node - 1].expansion;
                return likenedTo(engine, model.descAt(model.layers[layer].node));
            }};
}

ResultSource recordedResults(const std::shared_ptr<const Record>& record, const LayerSources& layers) {
    return {[record](Engine& engine, const Snapshot& snapshot, const std::stop_token& /*stop*/,
                     const Engine::Progress& /*progress*/) {
                std::vector<Result> results(snapshot.nodeCount());
                for (std::size_t node = 0; node < results.size(); ++node) {
                    results[node] = recordedResult(engine, *record, snapshot, node);
                }
                return results;
            },
            [record, layers](Engine& engine, const Snapshot& snapshot, int node, std::size_t layer) {
                const Result output = recordedResult(engine, *record, snapshot, node);
                return output.tensor ? resultFrom(engine, layers(node), layer) : output;
            }};
}

ResultSource dumpedLayers(const LayerDump& dump) {
    const auto layerAt = [dump](Engine& engine, const Snapshot& snapshot, int node, std::size_t layer) {
        return resultFrom(
            engine, dump.sourceFor(snapshot.chain.steps[node - 1].expansion, prefixOf(snapshot.steps, node)),
            layer);
    };
    return {[layerAt](Engine& engine, const Snapshot& snapshot, const std::stop_token& /*stop*/,
                      const Engine::Progress& /*progress*/) {
                std::vector<Result> results(snapshot.nodeCount());
                for (const ChainStep& step : snapshot.chain.steps) {
                    if (step.expansion) {
                        results[step.number] = layerAt(engine, snapshot, step.number, step.expansion->output);
                        results[step.number].deviceError.clear();
                    }
                }
                return results;
            },
            layerAt};
}

}  // namespace tl::ui
