#include "core/pipeline/chain.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/interchange/model_expansion.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/step_text.h"
#include "core/pipeline/wiring.h"

namespace tl {
namespace {

Digest digestOf(const Arguments& args) {
    Digest digest = Digest().then(args.operation().name);
    for (const auto& [key, value] : args.values()) {
        const auto* array = std::get_if<Asset>(&value);
        if (array != nullptr && array->tensor) {
            // The step's other values only say how to read the file.
            return array->digest;
        }
        if (std::holds_alternative<Folders>(value)) {
            // What was found in them is in the source's own digest.
            continue;
        }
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
    const auto ambiguous = std::ranges::find_if(args.inputs(), &TensorDesc::isLayoutAmbiguous);
    if (ambiguous == args.inputs().end()) {
        return args.operation().prepare(args);
    }
    // A fault that both readings share has nothing to do with the layout, and keeps its own message.
    std::vector<std::string> faults;
    bool dependsOnLayout = false;
    for (const int reading : {0, 1}) {
        std::vector<TensorDesc> inputs = args.inputs();
        for (TensorDesc& input : inputs) {
            input = input.isLayoutAmbiguous ? input.readings().at(reading) : input;
        }
        try {
            const auto computation =
                args.operation().prepare(Arguments(args.operation(), args.values(), inputs));
            dependsOnLayout = dependsOnLayout || computation->dependsOnLayout();
        } catch (const UserError& error) {
            faults.emplace_back(error.what());
        }
    }
    const bool isFaultShared = faults.size() == 2 && faults[0] == faults[1];
    if (!isFaultShared && (dependsOnLayout || !faults.empty())) {
        ambiguous->requireKnownLayout("it");
    }
    return args.operation().prepare(args);
}

/// Null where there is no chain, or it has no such step.
const ChainStep* findStep(const Chain* chain, const Digest& digest, const std::vector<TensorDesc>& inputs) {
    if (chain == nullptr) {
        return nullptr;
    }
    const auto found = std::ranges::find_if(chain->steps, [&](const ChainStep& step) {
        return (step.computation || step.expansion) && step.digest == digest &&
               step.arguments->inputs() == inputs;
    });
    return found != chain->steps.end() ? &*found : nullptr;
}

/// Throws UserError, but keeps the layers that can be computed.
void expand(ChainStep& step, const Chain& earlier, const Chain* previous) {
    // A model may take what a load gives as weights or as a shape, so that counts as one of its values.
    std::vector<const Tensor*> loaded;
    for (const int node : step.inputs) {
        loaded.push_back(node > 0 ? earlier.steps[node - 1].loadedTensor() : nullptr);
        step.digest = step.digest.then(loaded.back() ? earlier.steps[node - 1].digest : Digest());
    }
    const ChainStep* known = findStep(previous, step.digest, step.arguments->inputs());
    step.expansion =
        known ? known->expansion : std::make_shared<const Expansion>(expandModel(*step.arguments, loaded));
    if (!step.expansion->fault.empty()) {
        throw UserError(step.expansion->fault);
    }
    step.computation = known ? known->computation : std::make_shared<ExpandedComputation>(step.expansion);
}

/// Sets the nodes that the step reads. Throws UserError.
void wire(ChainStep& prepared, const std::vector<Step>& steps, const Chain& earlier) {
    const Step& step = steps[prepared.number - 1];
    if (const auto other = findEarlierNode(steps, prepared.number, step.name())) {
        throw UserError(
            fmt::format("step {} is also named '{}'; give each its own name", *other, step.name()));
    }
    if (!step.isEnabled()) {
        const std::vector<int> nodes = knownInputNodesOf(steps, prepared.number);
        prepared.inputs = {earlier.producerOf(nodes.empty() ? prepared.number - 1 : nodes.front())};
        return;
    }
    for (const int node : inputNodesOf(steps, prepared.number)) {
        // The step above such a load would stand in for its file without a word.
        for (int read = node; read > 0 && !step.from().empty() && !steps[read - 1].isEnabled();) {
            const std::vector<int> passed = knownInputNodesOf(steps, read);
            if (passed.empty()) {
                throw UserError(fmt::format("it reads {}, which is switched off and has nothing to pass on",
                                            earlier.steps[read - 1].label()));
            }
            read = passed.front();
        }
        prepared.inputs.push_back(earlier.producerOf(node));
    }
}

void prepareStep(ChainStep& prepared, const Pipeline& pipeline, const Chain& earlier, AssetStore& assets,
                 const Chain* previous) {
    const Step& step = pipeline.steps[prepared.number - 1];
    const Operation& operation = step.operation();
    try {
        wire(prepared, pipeline.steps, earlier);
        std::vector<TensorDesc> inputs;
        for (const int node : prepared.inputs) {
            const std::optional<TensorDesc> input = earlier.outputAfter(node);
            if (!input) {
                return;
            }
            inputs.push_back(*input);
        }
        prepared.arguments.emplace(operation, step.values(), inputs);
        if (!step.isEnabled()) {
            prepared.state = StepState::Disabled;
            return;
        }
        // What a file holds gets the checks that typed numbers had.
        Values values = assets.bind(step, {pipeline.input, earlier.input});
        for (auto& [key, value] : values) {
            value = operation.parameter(key).validated(value);
        }
        const Arguments& args = prepared.arguments.emplace(operation, std::move(values), inputs);
        prepared.digest = digestOf(args);
        if (step.isModel()) {
            expand(prepared, earlier, previous);
        } else {
            // The messages of a user's kernel and of a load are about its file, which the digest leaves out.
            const bool mayShare = !operation.runsUsersCode && !inputs.empty();
            const ChainStep* known = mayShare ? findStep(previous, prepared.digest, inputs) : nullptr;
            prepared.computation = known ? known->computation : computationOf(args);
        }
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
        prepared.remedy = error.remedy();
    }
}

std::string remedyText(const ChainStep& step) {
    if (!step.remedy) {
        return "";
    }
    if (step.remedy->kind == Remedy::Kind::SetValue) {
        return fmt::format(" (try --set {}.{})", step.number, step.remedy->texts.front());
    }
    const std::string place =
        step.inputs.size() > 1 ? fmt::format("on its input {}", step.remedy->input + 1) : "before it";
    return fmt::format(" (try --step '{}' {})", fmt::join(step.remedy->texts, "' --step '"), place);
}

}  // namespace

UserError faultOf(const ChainStep& step) {
    return UserError(fmt::format("{}: {}{}", step.label(), step.error, remedyText(step)));
}

Chain Chain::prepare(const Pipeline& pipeline, const TensorDesc& input, AssetStore& assets,
                     const Chain* previous) {
    Chain chain{input};
    for (const Step& step : pipeline.steps) {
        ChainStep prepared{&step.operation(), static_cast<int>(chain.steps.size()) + 1};
        prepareStep(prepared, pipeline, chain, assets, previous);
        chain.steps.push_back(std::move(prepared));
    }
    return chain;
}

std::optional<TensorDesc> Chain::outputAfter(std::size_t node) const {
    if (node == 0) {
        return input;
    }
    const ChainStep& last = steps.at(node - 1);
    if (last.state == StepState::Disabled) {
        return last.arguments->input();
    }
    return last.state == StepState::Ready ? std::optional(last.computation->output()) : std::nullopt;
}

int Chain::producerOf(int node) const {
    return node > 0 && steps.at(node - 1).state == StepState::Disabled ? steps[node - 1].inputs.front()
                                                                       : node;
}

TensorDesc Chain::output() const {
    for (const ChainStep& step : steps) {
        if (step.state == StepState::Failed) {
            throw faultOf(step);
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
