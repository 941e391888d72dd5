#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "core/base/errors.h"
#include "core/devices/device_list.h"
#include "core/io/input/input.h"
#include "core/measure/tuner.h"
#include "core/pipeline/asset_store.h"

namespace tl {
namespace {

std::vector<TuningTask> tasksOf(const Options& options) {
    if (options.operands.empty() == options.hasChain()) {
        throw UserError("give both an input and a chain, or neither");
    }
    if (options.operands.empty()) {
        return usualTuningTasks();
    }
    const Pipeline pipeline = options.pipelineForInput();
    const Tensor input = loadInput(FileRef::parse(options.operands.front()), pipeline.input).tensor;
    AssetStore assets;
    return {{input, Chain::prepare(pipeline, input.desc(), assets)}};
}

Json stageJson(const TunedNode& stage) {
    Json trials = Json::array();
    for (const Trial& trial : stage.trials) {
        trials.push_back({{"schedule", trial.schedule},
                          {"kernel_ms", trial.ms},
                          {"flaw", trial.flaw.empty() ? Json() : Json(trial.flaw)}});
    }
    return {{"stage", stage.label}, {"winner", stage.trials[stage.winner].schedule}, {"trials", trials}};
}

void printStage(const TunedNode& stage) {
    const Trial& winner = stage.trials[stage.winner];
    fmt::print("{}\n  {:.3f} ms with {}, the best of {}; the default takes {:.3f} ms\n", stage.label,
               winner.ms, winner.schedule, stage.trials.size(), stage.trials.front().ms);
    for (const Trial& trial : stage.trials) {
        if (!trial.flaw.empty()) {
            fmt::print("  left out {}: {}\n", trial.schedule, trial.flaw);
        }
    }
}

}  // namespace

ExitCode tuneCommand(const Options& options) {
    const Interruption interruption;
    const std::vector<TuningTask> tasks = tasksOf(options);
    const DeviceList devices = DeviceList::discover();
    const std::unique_ptr<Device> device =
        openDevice(options.limited(announceDevice(devices, options.device())));
    const auto progress = [last = std::string()](int done, int total, const std::string& label) mutable {
        if (std::exchange(last, label) != label) {
            say(fmt::format("[{}/{}] {}", done, total, label));
        }
    };
    Json stages = Json::array();
    for (const TuningTask& task : tasks) {
        for (const TunedNode& stage : tune(*device, task.input, task.chain, progress, interruption.token())) {
            options.json ? stages.push_back(stageJson(stage)) : printStage(stage);
        }
    }
    if (options.json) {
        printJson({{"device", device->info().name}, {"stages", stages}});
    }
    return ExitCode::Done;
}

}  // namespace tl
