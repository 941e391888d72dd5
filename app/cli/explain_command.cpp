#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "core/devices/device_list.h"
#include "core/explain/explain.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/step_text.h"
#include "core/pipeline/value_json.h"

namespace tl {
namespace {

Json errorJson(const Candidate& candidate) {
    return {{"match", candidate.matches()},
            {"max_abs", valueToJson(candidate.difference ? candidate.difference->maxAbs : HUGE_VAL)},
            {"rmse", valueToJson(candidate.rmse())}};
}

Json candidateJson(const Candidate& candidate) {
    constexpr std::array kKinds{"set", "insert", "input", "against"};
    Json json{{"changes", Json::array()}};
    for (const Change& change : candidate.changes) {
        json["changes"].push_back(
            {{"kind", kKinds[static_cast<std::size_t>(change.kind)]}, {"text", change.text}});
    }
    json.update(errorJson(candidate));
    json["pipeline"] = parseJson(formatPipeline(candidate.pipeline, {}));
    return json;
}

void printExplanation(const Explanation& explanation) {
    fmt::print("As given: {}.\n{}\n", explanation.given.errorText(), explanation.conclusion());
    for (std::size_t i = 0; i < explanation.candidates.size(); ++i) {
        const Candidate& candidate = explanation.candidates[i];
        fmt::print("\n{}.", i + 1);
        for (const Change& change : candidate.changes) {
            fmt::print(" {}\n  ", change.text);
        }
        fmt::print(" Then: {}.\n", candidate.errorText());
    }
    if (!explanation.candidates.empty()) {
        fmt::print("\nThe first one's chain:\n");
        for (const Step& step : explanation.candidates.front().pipeline.steps) {
            fmt::print("  {}\n", formatStep(step));
        }
    }
}

}  // namespace

ExitCode explainCommand(const Options& options) {
    const Interruption interruption;
    const LoadedTensor against = options.loadAgainst();
    sayNotes(against.notes, options.against);
    const ExplainRequest request{FileRef::parse(options.operands.front()),
                                 options.pipeline(),
                                 against,
                                 {options.absoluteTolerance, options.relativeTolerance},
                                 options.orderOf(against)};
    const DeviceList devices = DeviceList::discover();
    Engine engine(openDevice(options.limited(announceDevice(devices, options.device()))));
    const Explanation explanation = explain(engine, request, interruption.token());
    if (!options.json) {
        printExplanation(explanation);
        return ExitCode::Done;
    }
    Json candidates = Json::array();
    std::ranges::transform(explanation.candidates, std::back_inserter(candidates), candidateJson);
    printJson({{"conclusion", explanation.conclusion()},
               {"given", errorJson(explanation.given)},
               {"tried", explanation.tried},
               {"notes", jsonOf(against.notes)},
               {"candidates", candidates}});
    return ExitCode::Done;
}

}  // namespace tl
