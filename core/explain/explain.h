#pragma once

#include "core/compare/tolerance.h"
#include "core/engine/engine.h"
#include "core/explain/candidate.h"

namespace tl {

struct Explanation {
    /// The chain as it was given.
    Candidate given;
    /// Best first. Each comes clearly closer than the given chain does.
    std::vector<Candidate> candidates;
    /// How many chains were run.
    int tried = 0;

    /// One or two sentences.
    std::string conclusion() const;
};

struct ExplainRequest {
    FileRef input;
    Pipeline pipeline;
    /// The values that the pipeline should have made.
    LoadedTensor against;
    ToleranceOverride tolerance;
    /// The layout of a flat file, where it is not the result's.
    std::optional<Layout> order;
    /// Stands in for the input's file, where there is none.
    std::optional<Tensor> values;
};

/// Measures how the file differs from the chain's result, and tries the usual causes in the steps that cannot
/// be measured. `progress` is called whenever the candidates change. Throws UserError, DeviceError and
/// Cancelled.
Explanation explain(Engine& engine, const ExplainRequest& request, const std::stop_token& stop = {},
                    const std::function<void(const Explanation&)>& progress = {});

}  // namespace tl
