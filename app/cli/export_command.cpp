#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "core/codegen/chain_export.h"
#include "core/devices/device_list.h"
#include "core/engine/engine.h"
#include "core/engine/files/export.h"
#include "core/io/input/input.h"
#include "core/pipeline/value_json.h"

namespace tl {

ExitCode exportCommand(const Options& options) {
    const Interruption interruption;
    const ChainExportRequest request{parseExportKind(options.exportKind), options.output, options.force,
                                     options.inputs().front()};
    const Pipeline pipeline = options.pipelineForInput();
    refuseToReplaceInputs(request.path, FileRef::parse(options.pipelineFile), pipeline);
    const LoadedTensor input = loadInput(request.source, pipeline.input);
    const DeviceList devices = DeviceList::discover();
    Engine engine(openDevice(options.limited(announceDevice(devices, options.device()))));
    ChainExport made = exportChain(engine, input.tensor, pipeline, request, interruption.token());
    made.notes.insert(made.notes.begin(), input.notes.begin(), input.notes.end());
    sayNotes(made.notes, request.source.text());
    say(fmt::format("wrote {}: from {} to {}", options.output, input.tensor.desc().text(),
                    made.output.text()));
    if (!options.json) {
        fmt::print("{}", made.deviation ? made.deviation->text() : "");
        return ExitCode::Done;
    }
    Json steps = Json::array();
    const OnnxDeviation deviation = made.deviation.value_or(OnnxDeviation());
    for (const StepDeviation& each : deviation.steps) {
        steps.push_back({{"step", each.step},
                         {"op", each.operation},
                         {"max_abs", valueToJson(each.maxAbs)},
                         {"cause", each.cause}});
    }
    printJson({{"device", engine.device().info().name},
               {"files", std::vector<std::string>(made.files.begin(), made.files.end())},
               {"input", jsonOf(input.tensor.desc())},
               {"output", jsonOf(made.output)},
               {"max_abs", valueToJson(deviation.maxAbs)},
               {"inexact_steps", steps},
               {"notes", jsonOf(made.notes)}});
    return ExitCode::Done;
}

}  // namespace tl
