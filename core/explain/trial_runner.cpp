#include "core/explain/trial_runner.h"

#include "core/devices/common/stop.h"

namespace tl {

const KeyedTensor& TrialRunner::sourceFor(const InputOptions& options) {
    std::optional<KeyedTensor>& source = sources_.at(options.storedOrientation ? 1 : 0);
    return source ? *source
                  : source.emplace(request_->values ? *request_->values
                                                    : loadInput(request_->input, options).tensor);
}

Chain TrialRunner::chainOf(const Pipeline& pipeline) {
    return Chain::prepare(pipeline.forInput(request_->input.path), sourceFor(pipeline.input).tensor.desc(),
                          assets_);
}

std::vector<Result> TrialRunner::evaluate(const Pipeline& pipeline, const Chain& chain) {
    throwIfStopped(stop_);
    ++tried_;
    return engine_->evaluate(sourceFor(pipeline.input), chain, stop_);
}

std::optional<Tensor> TrialRunner::resultOf(const Pipeline& pipeline) {
    const SharedDeviceTensor result = evaluate(pipeline, chainOf(pipeline)).back().tensor;
    return result ? std::optional(engine_->device().valuesOf(*result)) : std::nullopt;
}

std::optional<Trial> TrialRunner::judge(Candidate& candidate) {
    candidate.difference.reset();
    const Chain chain = chainOf(candidate.pipeline);
    const std::vector<Result> results = evaluate(candidate.pipeline, chain);
    if (!results.back().tensor) {
        return std::nullopt;
    }
    const auto valuesAt = [&](int number) { return engine_->device().valuesOf(*results[number].tensor); };
    Trial trial{results.back().key.then(candidate.againstLayout.value_or(Layout()).name()),
                engine_->device().valuesOf(*results.back().tensor)};
    const TensorDesc& desc = trial.result.desc();
    if (candidate.reading) {
        if (candidate.reading->size != desc.size) {
            return trial;
        }
        trial.expected = reread(*candidate.reading, trial.result);
    } else {
        const Expected& expected =
            expectedFor(desc, candidate.againstLayout ? candidate.againstLayout : request_->order);
        if (expected.values.tensor.desc().size != desc.size) {
            return trial;
        }
        if (expected.hasOtherLayout) {
            candidate.againstLayout = expected.values.tensor.desc().layout;
            candidate.changes.push_back(layoutChange(*candidate.againstLayout));
        }
        trial.expected = expected.values;
    }
    const Tolerance tolerance = fileTolerance(trial.result, *trial.expected,
                                              derivationOf(chain.steps, valuesAt), request_->tolerance);
    candidate.difference = difference(trial.result, *trial.expected, tolerance, Counting::VerdictOnly);
    candidate.form.hasOtherType = Operand(trial.result).typeName() != trial.expected->typeName();
    return trial;
}

const Expected& TrialRunner::expectedFor(const TensorDesc& result, const std::optional<Layout>& layout) {
    const std::string key = result.text() + (layout ? layout->name() : "");
    if (!expected_.contains(key)) {
        expected_.emplace(key, readAgainst(request_->against, result, layout));
    }
    return expected_.at(key);
}

Operand TrialRunner::reread(const DumpReading& reading, const Tensor& result) const {
    std::optional<StoredForm> form = request_->against.storedForm;
    if (form) {
        form->wideValues.reset();
    }
    // What the file lacks cannot differ.
    return {reading.read(request_->against.tensor, [&](const Dims& at) { return result.at(at); }), form};
}

}  // namespace tl
