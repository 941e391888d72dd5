#pragma once

#include "core/engine/engine.h"

namespace tl {
struct LoadedTensor;
struct Record;
}  // namespace tl

namespace tl::ui {

struct Snapshot;

/// Gives a side its result for each stage, as Engine::evaluate does. Called on the side's worker.
using Supply = std::function<std::vector<Result>(Engine&, const Snapshot&, const std::stop_token&,
                                                 const Engine::Progress&)>;

/// Runs the chain.
Supply chainResults();
/// Each step's input in place of its output.
Supply stepInputs();
/// One tensor for every stage. `source` holds it.
Supply fixedResult(const LoadedTensor& loaded, const Source& source);
/// What was recorded, as far as the input and the steps are the record's.
Supply recordedResults(std::shared_ptr<const Record> record);

}  // namespace tl::ui
