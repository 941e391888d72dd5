#pragma once

#include "core/explain/explain.h"
#include "core/io/input/input.h"
#include "core/pipeline/asset_store.h"

namespace tl {

/// A candidate's result, and the file as it was set against it.
struct Trial {
    /// Equal keys mean an equal trial.
    Digest key;
    Tensor result;
    /// Nothing where the sizes differ.
    std::optional<Operand> expected;
};

/// Runs changed chains on the request's input. The engine keeps their results, so they share their first
/// steps.
class TrialRunner {
public:
    TrialRunner(Engine& engine, const ExplainRequest& request, std::stop_token stop)
        : engine_(&engine), request_(&request), stop_(std::move(stop)) {}

    const ExplainRequest& request() const { return *request_; }
    const std::stop_token& stop() const { return stop_; }
    int tried() const { return tried_; }

    const KeyedTensor& sourceFor(const InputOptions& options);
    Chain chainOf(const Pipeline& pipeline);

    // These two give nothing where the chain cannot run.
    std::optional<Tensor> resultOf(const Pipeline& pipeline);
    /// Sets the candidate's difference. Where the file's shape shows another layout, that becomes a change.
    std::optional<Trial> judge(Candidate& candidate);

private:
    std::vector<Result> evaluate(const Pipeline& pipeline, const Chain& chain);
    const Expected& expectedFor(const TensorDesc& result, const std::optional<Layout>& layout);
    Operand reread(const DumpReading& reading, const Tensor& result) const;

    Engine* engine_;
    const ExplainRequest* request_;
    std::stop_token stop_;
    int tried_ = 0;
    AssetStore assets_;
    /// By whether the EXIF orientation is ignored.
    std::array<std::optional<KeyedTensor>, 2> sources_;
    std::map<std::string, Expected> expected_;
};

}  // namespace tl
