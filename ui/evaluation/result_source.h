#pragma once

#include "core/engine/engine.h"

namespace tl {
struct LoadedTensor;
struct Record;
}  // namespace tl

namespace tl::ui {

struct Snapshot;

/// Gives a side its result for each node, as Engine::evaluate does. Called on the side's worker.
using ResultSource = std::function<std::vector<Result>(Engine&, const Snapshot&, const std::stop_token&,
                                                       const Engine::Progress&)>;

/// Runs the chain.
ResultSource chainResults();
/// Each step's first input in place of its output.
ResultSource stepInputs();
/// One tensor for every node. `source` holds it.
ResultSource fixedResult(const LoadedTensor& loaded, const KeyedTensor& source);
/// What was recorded, as far as the input and the steps are the record's.
ResultSource recordedResults(std::shared_ptr<const Record> record);

}  // namespace tl::ui
