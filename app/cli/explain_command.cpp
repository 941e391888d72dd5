#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "core/devices/device_list.h"
#include "core/explain/explain.h"
#include "core/io/save.h"
#include "core/pipeline/files/pipeline_file.h"
#include "core/pipeline/step_text.h"
#include "core/pipeline/value_json.h"

namespace tl {
namespace {

Json errorJson(const Candidate& candidate) {
    return {{"match", candidate.matches()},
            {"max_abs", valueToJson(candidate.maxAbs())},
            {"rmse", valueToJson(candidate.rmse())},
            {"remainder", candidate.remainder ? Json(candidate.remainder->text) : Json()}};
}

Json candidateJson(const Candidate& candidate) {
    Json json{{"changes", Json::array()}};
    for (const Change& change : candidate.changes) {
        json["changes"].push_back({{"kind", nameOf(change.kind)}, {"text", change.text}});
    }
    json.update(errorJson(candidate));
    json["pipeline"] = parseJson(formatPipeline(candidate.pipeline, {}));
    return json;
}

std::string outcomeOf(const Candidate& candidate) {
    return candidate.errorText() + (candidate.remainder ? "; " + candidate.remainder->text : "");
}

void printExplanation(const Explanation& explanation) {
    fmt::print("As given: {}.\n{}\n", explanation.given.errorText(), explanation.conclusion());
    for (std::size_t i = 0; i < explanation.candidates.size(); ++i) {
        const Candidate& candidate = explanation.candidates[i];
        fmt::print("\n{}.", i + 1);
        for (const Change& change : candidate.changes) {
            fmt::print(" {}\n  ", change.text);
        }
        fmt::print(" Then: {}.\n", outcomeOf(candidate));
    }
    if (!explanation.candidates.empty()) {
        fmt::print("\nThe first one's chain:\n");
        for (const Step& step : explanation.candidates.front().pipeline.steps) {
            fmt::print("  {}\n", formatStep(step));
        }
    }
}

/// Of the first candidate, or of the given chain where there is none.
void writeResults(const Explanation& explanation, const Options& options) {
    const Candidate& best =
        explanation.candidates.empty() ? explanation.given : explanation.candidates.front();
    if (!options.output.empty()) {
        savePipeline(best.pipeline, options.output);
        say("wrote " + options.output);
    }
    if (!options.remainder.empty() && best.remainder) {
        saveTensor(best.remainder->picture, options.remainder, {.replaceExisting = true});
        say(fmt::format("wrote {}, in which white is a difference of {:.3g}", options.remainder,
                        best.maxAbs()));
    } else if (!options.remainder.empty()) {
        say(options.remainder + " is not written, since " +
            (best.difference ? "nothing remains" : "the shapes differ"));
    }
}

}  // namespace

ExitCode explainCommand(const Options& options) {
    const Interruption interruption;
    for (const std::string& path : {options.output, options.remainder}) {
        if (!path.empty()) {
            options.checkSideOutput(path);
        }
    }
    const LoadedTensor against = options.loadAgainst();
    sayNotes(against.notes, options.against);
    const ExplainRequest request{FileRef::parse(options.operands.front()),
                                 options.pipeline(),
                                 against,
                                 {options.absoluteTolerance, options.relativeTolerance},
                                 options.orderOf(against)};
    const DeviceList devices = DeviceList::discover();
    Engine engine(openDevice(options.limited(announceDevice(devices, options.device()))));
    // An interrupted search still shows what it has found.
    std::optional<Explanation> found;
    const auto report = [&](const Explanation& soFar) {
        const Candidate& best = soFar.candidates.front();
        if (!found || best.isBetterThan(found->candidates.front())) {
            say(fmt::format("found: {} change{}, then {}", best.changes.size(),
                            best.changes.size() == 1 ? "" : "s", best.errorText()));
        }
        found = soFar;
    };
    ExitCode code = ExitCode::Done;
    try {
        found = explain(engine, request, interruption.token(), report);
    } catch (const Cancelled&) {
        if (!found) {
            throw;
        }
        code = ExitCode::Interrupted;
    }
    const Explanation& explanation = *found;
    writeResults(explanation, options);
    if (!options.json) {
        printExplanation(explanation);
        return code;
    }
    Json candidates = Json::array();
    std::ranges::transform(explanation.candidates, std::back_inserter(candidates), candidateJson);
    printJson({{"conclusion", explanation.conclusion()},
               {"given", errorJson(explanation.given)},
               {"tried", explanation.tried},
               {"notes", jsonOf(against.notes)},
               {"candidates", candidates}});
    return code;
}

}  // namespace tl
