#include "core/compare/record.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/engine/faults.h"
#include "core/ops/expansion.h"
#include "core/ops/fusion/elementwise.h"
#include "core/pipeline/asset_store.h"

namespace tl {
namespace {

/// Whether two steps give the same when they read the same nodes.
bool doTheSame(const ChainStep& one, const ChainStep& other) {
    if (one.state != other.state || one.inputs != other.inputs) {
        return false;
    }
    if (one.digest == other.digest) {
        return true;
    }
    if (one.expansion && other.expansion) {
        // A model is the same in either precision.
        const auto fileOf = [](const ChainStep& step) {
            return std::get<Asset>(step.arguments->values().at("file")).digest;
        };
        return fileOf(one) == fileOf(other) && one.expansion->output == other.expansion->output;
    }
    // Values that differ may still have no effect on this input, such as `outside` where nothing is outside.
    const auto* own = dynamic_cast<const ElementwiseComputation*>(one.computation.get());
    const auto* others = dynamic_cast<const ElementwiseComputation*>(other.computation.get());
    return one.operation == other.operation && own != nullptr && others != nullptr &&
           own->snippets() == others->snippets();
}

}  // namespace

std::vector<Tensor> Record::inputsOf(const ChainStep& step) const {
    std::vector<Tensor> inputs;
    std::ranges::transform(step.inputs, std::back_inserter(inputs), [this](int node) { return at(node); });
    return inputs;
}

std::size_t Record::stepsSharedWith(const Chain& other) const {
    return std::ranges::mismatch(chain.steps, other.steps, doTheSame).in1 - chain.steps.begin();
}

std::vector<Note> Record::notes() const {
    std::vector<Note> all;
    for (const ChainStep& step : chain.steps) {
        std::ranges::copy(step.notes, std::back_inserter(all));
        if (const std::string& fallback = steps[step.number - 1].fallback; !fallback.empty()) {
            all.push_back(step.note(NoteKind::Fallback, fallback));
        }
        if (step.state == StepState::Ready) {
            std::ranges::move(faultNotes(step, faultsOnHost(step, inputsOf(step), at(step.number))),
                              std::back_inserter(all));
        }
    }
    return all;
}

Record recordRun(Engine& engine, const KeyedTensor& input, const Pipeline& pipeline,
                 const std::stop_token& stop) {
    AssetStore assets;
    Record record{engine.device().info(), pipeline, Chain::prepare(pipeline, input.tensor.desc(), assets),
                  input};
    record.chain.output();
    const std::vector<Result> results = engine.evaluate(input, record.chain, stop);
    for (std::size_t node = 0; node < results.size(); ++node) {
        const Result& result = results[node];
        ChainStep* step = node > 0 ? &record.chain.steps[node - 1] : nullptr;
        if (!result.tensor) {
            const std::string message = fmt::format("{} on {}: {}", step ? step->label() : "the upload",
                                                    record.device.name, result.deviceError);
            if (result.isPastLimit) {
                throw UserError(message);
            }
            throw DeviceError(message);
        }
        if (step == nullptr) {
            record.uploadMs = result.ms;
        } else if (step->state == StepState::Disabled) {
            record.steps.push_back({record.at(step->inputs.front())});
        } else {
            record.steps.push_back(
                {engine.device().valuesOf(*result.tensor), result.ms, result.schedule, result.fallback});
            if (!result.warning.empty()) {
                step->notes.push_back(step->note(NoteKind::Range, result.warning));
            }
        }
    }
    return record;
}

}  // namespace tl
