#include "core/pipeline/chain.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/ops/fusion/elementwise.h"
#include "core/pipeline/array_store.h"
#include "core/pipeline/step_text.h"

namespace tl {
namespace {

Digest digestOf(const Arguments& args) {
    Digest digest = Digest().then(args.operation().name);
    for (const auto& [key, value] : args.values()) {
        const auto* array = std::get_if<ArrayValue>(&value);
        digest = digest.then(key).then(array ? array->digest : Digest().then(formatValue(value)));
    }
    return digest;
}

std::vector<std::string> unusedValueWarnings(const Arguments& args) {
    std::vector<std::string> warnings;
    for (const Parameter* parameter : args.operation().parameters) {
        if (!args.isSet(*parameter) || args.uses(*parameter)) {
            continue;
        }
        if (args.operation().conditionHolds(*parameter, args.values())) {
            warnings.push_back(
                fmt::format("{} has no effect with this input and these values", parameter->key));
        } else {
            warnings.push_back(fmt::format("{} has no effect unless {} is {}", parameter->key,
                                           parameter->onlyWith->key,
                                           fmt::join(parameter->onlyWith->choices, " or ")));
        }
    }
    return warnings;
}

/// An input whose layout is ambiguous is taken only by a step that does the same under both readings.
std::shared_ptr<const Computation> computationOf(const Arguments& args) {
    const TensorDesc& input = args.input();
    if (!input.isLayoutAmbiguous) {
        return args.operation().prepare(args);
    }
    // A fault that both readings share has nothing to do with the layout, and keeps its own message.
    std::vector<std::string> faults;
    bool dependsOnLayout = false;
    for (const TensorDesc& reading : input.readings()) {
        try {
            const auto computation =
                args.operation().prepare(Arguments(args.operation(), args.values(), reading));
            dependsOnLayout = dependsOnLayout || computation->dependsOnLayout();
        } catch (const UserError& error) {
            faults.emplace_back(error.what());
        }
    }
    const bool isFaultShared = faults.size() == 2 && faults[0] == faults[1];
    if (!isFaultShared && (dependsOnLayout || !faults.empty())) {
        input.requireKnownLayout("it");
    }
    return args.operation().prepare(args);
}

/// Null where the chain has no such step.
std::shared_ptr<const Computation> findComputation(const Chain& chain, const Digest& digest,
                                                   const TensorDesc& input) {
    const auto found = std::ranges::find_if(chain.steps, [&](const ChainStep& step) {
        return step.state == StepState::Ready && step.digest == digest && step.arguments->input() == input;
    });
    return found != chain.steps.end() ? found->computation : nullptr;
}

void prepareStep(ChainStep& prepared, const Step& step, const TensorDesc& input, ArrayStore& arrays,
                 const Chain* previous) {
    const Operation& operation = step.operation();
    prepared.arguments.emplace(operation, step.values(), input);
    if (!step.isEnabled()) {
        prepared.state = StepState::Disabled;
        return;
    }
    try {
        // What a file holds gets the checks that typed numbers had.
        Values values = arrays.bind(step.values());
        for (auto& [key, value] : values) {
            value = operation.parameter(key).validated(value);
        }
        const Arguments& args = prepared.arguments.emplace(operation, std::move(values), input);
        const Digest digest = digestOf(args);
        // The messages of a user's kernel name its file, which the digest leaves out.
        const auto known =
            previous && !operation.runsUsersCode ? findComputation(*previous, digest, input) : nullptr;
        prepared.computation = known ? known : computationOf(args);
        prepared.digest = digest;
        for (const std::vector<std::string>& texts :
             {unusedValueWarnings(args), prepared.computation->warnings()}) {
            for (const std::string& text : texts) {
                prepared.notes.push_back(prepared.note(NoteKind::Settings, text));
            }
        }
        prepared.state = StepState::Ready;
    } catch (const UserError& error) {
        prepared.state = StepState::Failed;
        prepared.error = error.what();
    }
}

}  // namespace

std::string ChainStep::label() const {
    return fmt::format("step {} ({})", number, operation->name);
}

bool ChainStep::doesSameAs(const ChainStep& other) const {
    if (state != other.state || digest == other.digest) {
        return state == other.state;
    }
    // Values that differ may still have no effect on this input, such as `outside` where nothing is outside.
    const auto* own = dynamic_cast<const ElementwiseComputation*>(computation.get());
    const auto* others = dynamic_cast<const ElementwiseComputation*>(other.computation.get());
    return operation == other.operation && own != nullptr && others != nullptr &&
           own->snippets() == others->snippets();
}

Chain Chain::prepare(const Pipeline& pipeline, const TensorDesc& input, ArrayStore& arrays,
                     const Chain* previous) {
    Chain chain{input};
    for (const Step& step : pipeline.steps) {
        ChainStep prepared{&step.operation(), static_cast<int>(chain.steps.size()) + 1};
        if (const std::optional<TensorDesc> before = chain.outputAfter(chain.steps.size())) {
            prepareStep(prepared, step, *before, arrays, previous);
        }
        chain.steps.push_back(std::move(prepared));
    }
    return chain;
}

std::optional<TensorDesc> Chain::outputAfter(std::size_t stepCount) const {
    if (stepCount == 0) {
        return input;
    }
    const ChainStep& last = steps.at(stepCount - 1);
    if (last.state == StepState::Disabled) {
        return last.arguments->input();
    }
    return last.state == StepState::Ready ? std::optional(last.computation->output()) : std::nullopt;
}

TensorDesc Chain::output() const {
    for (const ChainStep& step : steps) {
        if (step.state == StepState::Failed) {
            throw UserError(fmt::format("{}: {}", step.label(), step.error));
        }
    }
    return outputAfter(steps.size()).value();
}

std::vector<Note> Chain::notes() const {
    std::vector<Note> all;
    for (const ChainStep& step : steps) {
        all.insert(all.end(), step.notes.begin(), step.notes.end());
    }
    return all;
}

}  // namespace tl
