#include "ui/evaluation/result_source.h"

#include <fmt/core.h>

#include "core/compare/comparison.h"
#include "ui/document/snapshot.h"

namespace tl::ui {
namespace {

Result uploaded(Engine& engine, const KeyedTensor& source) {
    return engine.evaluate(source, {source.tensor.desc()}).front();
}

Result recordedResult(Engine& engine, const Record& record, const Snapshot& snapshot, std::size_t node) {
    if (record.input.valuesKey != snapshot.input->source.valuesKey) {
        return {.deviceError = "the record was made from another input"};
    }
    if (const std::size_t shared = record.stepsSharedWith(snapshot.chain); node > shared) {
        return {.deviceError = fmt::format("the record's chain differs from step {} on", shared + 1)};
    }
    Result result = uploaded(engine, record.input.derived(record.at(node), std::to_string(node)));
    result.isCached = false;
    result.ms = record.uploadMs;
    if (node > 0) {
        const RecordedStep& step = record.steps[node - 1];
        result = {result.tensor, result.key,    step.ms,       0,
                  false,         step.schedule, step.fallback, result.deviceError};
    }
    return result;
}

}  // namespace

ResultSource chainResults() {
    return [](Engine& engine, const Snapshot& snapshot, const std::stop_token& stop,
              const Engine::Progress& progress) {
        return engine.evaluate(snapshot.input->source, snapshot.chain, stop, progress);
    };
}

ResultSource stepInputs() {
    return [](Engine& engine, const Snapshot& snapshot, const std::stop_token& stop,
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
}

ResultSource fixedResult(const LoadedTensor& loaded, const KeyedTensor& source) {
    return [=](Engine& engine, const Snapshot& snapshot, const std::stop_token& /*stop*/,
               const Engine::Progress& /*progress*/) {
        std::vector<Result> results;
        for (int node = 0; node < snapshot.nodeCount(); ++node) {
            const Tensor likened =
                readAgainst(loaded, snapshot.chain.outputAfter(node).value_or(loaded.tensor.desc()))
                    .values.tensor;
            results.push_back(uploaded(engine, source.derived(likened, likened.desc().text())));
        }
        return results;
    };
}

ResultSource recordedResults(std::shared_ptr<const Record> record) {
    return
        [record = std::move(record)](Engine& engine, const Snapshot& snapshot,
                                     const std::stop_token& /*stop*/, const Engine::Progress& /*progress*/) {
            std::vector<Result> results(snapshot.nodeCount());
            for (std::size_t node = 0; node < results.size(); ++node) {
                results[node] = recordedResult(engine, *record, snapshot, node);
            }
            return results;
        };
}

}  // namespace tl::ui
