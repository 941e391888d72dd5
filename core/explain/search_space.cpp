#include "core/explain/search_space.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/pipeline/chain_edits.h"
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

std::vector<CandidateChange> candidateChangesOf(const Arguments& args) {
    const Operation& operation = args.operation();
    std::vector<CandidateChange> all =
        operation.alternatives ? operation.alternatives(args) : std::vector<CandidateChange>();
    for (const Parameter* parameter : operation.parameters) {
        if (!parameter->isTriedByExplain || !args.uses(*parameter)) {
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

void addChangesOf(const ChainStep& step, std::vector<SearchOption>& all) {
    const std::size_t index = step.number - 1;
    for (const Preset& preset : step.operation->presets) {
        if (step.operation->explainTriesPresets) {
            all.push_back({{Change::Kind::Set, fmt::format("In {}, use the preset {}: {}", step.label(),
                                                           preset.name, preset.help)},
                           step.label(),
                           kPresetOrder,
                           [index, &preset](Candidate& candidate) {
                               candidate.pipeline.steps[index].applyPreset(preset);
                           }});
        }
    }
    for (const CandidateChange& change : candidateChangesOf(*step.arguments)) {
        all.push_back({{Change::Kind::Set, fmt::format("In {}: {}.", step.label(), change.text)},
                       step.label() + change.values.begin()->first,
                       kValueOrder,
                       [index, change](Candidate& candidate) {
                           for (const auto& [key, value] : change.values) {
                               candidate.pipeline.steps[index].set(key, value);
                           }
                       }});
    }
}

void addInsertionsAt(int node, const Chain& chain, std::vector<SearchOption>& all) {
    const TensorDesc desc = chain.outputAfter(node).value();
    const std::string place = node == 0 ? "At the start" : "After " + chain.steps[node - 1].label();
    for (const Operation* operation : allOperations()) {
        for (const CandidateChange& change :
             operation->insertions ? operation->insertions(desc) : std::vector<CandidateChange>()) {
            const Preset values{.values = change.values};
            all.push_back({{Change::Kind::Insert,
                            fmt::format("{}, {} (insert {}).", place, change.text, operation->name)},
                           std::string(operation->name),
                           kFirstInsertionOrder - node,
                           [node, step = Step::suiting(*operation, desc, &values)](Candidate& candidate) {
                               candidate.pipeline.steps =
                                   insertStep(candidate.pipeline.steps, node, step).steps;
                           }});
        }
    }
}

}  // namespace

std::vector<SearchOption> settingOptionsOf(std::span<const ChainStep> steps) {
    std::vector<SearchOption> all;
    for (const ChainStep& step : steps) {
        if (step.state == StepState::Ready) {
            addChangesOf(step, all);
        }
    }
    return all;
}

SearchOption orientationOption(const InputOptions& input) {
    const bool ignoresExif = input.storedOrientation;
    return {
        {Change::Kind::Input, ignoresExif ? "Apply the input's EXIF orientation."
                                          : "Ignore the input's EXIF orientation (--stored-orientation)."},
        "orientation",
        kValueOrder,
        [=](Candidate& candidate) { candidate.pipeline.input.storedOrientation = !ignoresExif; }};
}

std::vector<SearchOption> searchOptionsOf(const InputOptions& input, const Chain& chain) {
    std::vector all{orientationOption(input)};
    for (const char* name : {"nhwc", "nchw", "hwcn", "nwhc", "ncwh"}) {
        all.push_back({layoutChange(Layout::parse(name)), "layout", kValueOrder,
                       [name](Candidate& candidate) { candidate.againstLayout = Layout::parse(name); }});
    }
    std::ranges::move(settingOptionsOf(chain.steps), std::back_inserter(all));
    for (int node = 0; node <= std::ssize(chain.steps); ++node) {
        addInsertionsAt(node, chain, all);
    }
    return all;
}

}  // namespace tl
