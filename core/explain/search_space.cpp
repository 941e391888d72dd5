#include "core/explain/search_space.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/pipeline/step_text.h"

namespace tl {
namespace {

// A preset resets values, and an insertion moves the steps behind it.
constexpr int kPresetOrder = 0;
constexpr int kValueOrder = 1;
constexpr int kFirstInsertionOrder = 2 + Pipeline::kMaxSteps;

std::string wordsFor(const Value& value) {
    const auto* flag = std::get_if<bool>(&value);
    if (flag == nullptr) {
        return formatValue(value);
    }
    return *flag ? "on" : "off";
}

std::vector<Suspicion> suspicionsOf(const Arguments& args) {
    const Operation& operation = args.operation();
    std::vector<Suspicion> all =
        operation.alternatives ? operation.alternatives(args) : std::vector<Suspicion>();
    for (const Parameter* parameter : operation.parameters) {
        if (!parameter->isSuspect || !args.uses(*parameter)) {
            continue;
        }
        const Value now = args.value(*parameter).value();
        std::vector<Value> others;
        std::ranges::transform(parameter->choices, std::back_inserter(others),
                               [](std::string_view choice) { return Value(std::string(choice)); });
        if (parameter->kind == ParameterKind::Flag) {
            others = {true, false};
        }
        std::erase(others, now);
        for (const Value& other : others) {
            all.push_back({fmt::format("{} {} instead of {}", parameter->key, wordsFor(other), wordsFor(now)),
                           {{std::string(parameter->key), other}}});
        }
    }
    return all;
}

void addChangesOf(const ChainStep& step, std::vector<Suspect>& all) {
    const std::size_t index = step.number - 1;
    for (const Preset& preset : step.operation->presets) {
        if (step.operation->presetsAreSuspects) {
            all.push_back({{Change::Kind::Set, fmt::format("In {}, use the preset {}: {}", step.label(),
                                                           preset.name, preset.help)},
                           step.label(),
                           kPresetOrder,
                           [index, &preset](Candidate& candidate) {
                               candidate.pipeline.steps[index].applyPreset(preset);
                           }});
        }
    }
    for (const Suspicion& suspicion : suspicionsOf(*step.arguments)) {
        all.push_back({{Change::Kind::Set, fmt::format("In {}: {}.", step.label(), suspicion.text)},
                       step.label() + suspicion.values.begin()->first,
                       kValueOrder,
                       [index, suspicion](Candidate& candidate) {
                           for (const auto& [key, value] : suspicion.values) {
                               candidate.pipeline.steps[index].set(key, value);
                           }
                       }});
    }
}

void addInsertionsAt(int stage, const Chain& chain, std::vector<Suspect>& all) {
    const TensorDesc desc = chain.outputAfter(stage).value();
    const std::string place = stage == 0 ? "At the start" : "After " + chain.steps[stage - 1].label();
    for (const Operation* operation : allOperations()) {
        for (const Suspicion& suspicion :
             operation->insertions ? operation->insertions(desc) : std::vector<Suspicion>()) {
            const Preset values{.values = suspicion.values};
            all.push_back({{Change::Kind::Insert,
                            fmt::format("{}, {} (insert {}).", place, suspicion.text, operation->name)},
                           std::string(operation->name),
                           kFirstInsertionOrder - stage,
                           [stage, step = Step::suiting(*operation, desc, &values)](Candidate& candidate) {
                               candidate.pipeline.steps.insert(candidate.pipeline.steps.begin() + stage,
                                                               step);
                           }});
        }
    }
}

}  // namespace

Change layoutChange(const Layout& layout) {
    return {Change::Kind::Against, fmt::format("Read the file's values in the layout {}.", layout.name())};
}

std::vector<Suspect> suspectsOf(const Mystery& mystery, const Chain& chain) {
    const bool ignoresExif = mystery.pipeline.input.storedOrientation;
    std::vector<Suspect> all{
        {{Change::Kind::Input, ignoresExif ? "Apply the input's EXIF orientation."
                                           : "Ignore the input's EXIF orientation (--stored-orientation)."},
         "orientation",
         kValueOrder,
         [=](Candidate& candidate) { candidate.pipeline.input.storedOrientation = !ignoresExif; }}};
    for (const char* name : {"nhwc", "nchw", "hwcn", "nwhc", "ncwh"}) {
        all.push_back({layoutChange(Layout::parse(name)), "layout", kValueOrder,
                       [name](Candidate& candidate) { candidate.againstLayout = Layout::parse(name); }});
    }
    for (const ChainStep& step : chain.steps) {
        if (step.state == StepState::Ready) {
            addChangesOf(step, all);
        }
    }
    for (int stage = 0; stage <= std::ssize(chain.steps); ++stage) {
        addInsertionsAt(stage, chain, all);
    }
    return all;
}

}  // namespace tl
