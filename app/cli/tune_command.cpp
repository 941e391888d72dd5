#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "core/base/errors.h"
#include "core/devices/device_list.h"
#include "core/io/input/input.h"
#include "core/measure/kernel_search.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/files/pipeline_file.h"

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

void printSearch(const TunedNode& search) {
    constexpr double kLongestBar = 40;
    double slowest = 0;
    for (const Trial& trial : search.trials) {
        slowest = std::max(slowest, trial.flaw.empty() ? trial.ms : 0);
    }
    std::vector<std::vector<std::string>> rows;
    for (const Trial& trial : search.trials) {
        const std::string bar(
            trial.flaw.empty() ? static_cast<std::size_t>(1 + kLongestBar * trial.ms / (slowest + 1e-9)) : 0,
            '#');
        const bool wins = &trial == &search.trials[search.winner];
        rows.push_back({trial.schedule, trial.flaw.empty() ? fmt::format("{:.3f} ms", trial.ms) : "rejected",
                        trial.flaw.empty() ? bar + (wins ? " the winner" : "")
                                           : trial.flaw.substr(0, trial.flaw.find('\n'))});
    }
    fmt::print("{}\n", search.label);
    printTable(rows);
}

}  // namespace

ExitCode tuneCommand(const Options& options) {
    const Interruption interruption;
    if (!options.output.empty()) {
        if (options.operands.empty()) {
            throw UserError("-o writes the tuned chain, so it needs an input and a chain");
        }
        options.checkSideOutput(options.output);
    }
    const std::vector<TuningTask> tasks = tasksOf(options);
    const DeviceList devices = DeviceList::discover();
    Engine engine(openDevice(options.limited(announceDevice(devices, options.device()))));
    const auto progress = [last = std::string()](int done, int total, const std::string& label) mutable {
        if (std::exchange(last, label) != label) {
            say(fmt::format("[{}/{}] {}", done, total, label));
        }
    };
    Json stages = Json::array();
    for (const TuningTask& task : tasks) {
        for (const TunedNode& stage :
             tune(engine.device(), task.input, task.chain, progress, interruption.token())) {
            options.json ? stages.push_back(stageJson(stage)) : printStage(stage);
        }
    }
    Json searches = Json::array();
    Pipeline tuned = options.pipeline();
    const std::vector<SearchedKernel> kernels = searchKernels(
        engine, tasks.front().input, options.pipelineForInput(), progress, interruption.token());
    for (const SearchedKernel& searched : kernels) {
        tuned.steps[searched.step - 1] = withWinner(tuned.steps[searched.step - 1], searched);
        options.json ? searches.push_back(stageJson(searched.node)) : printSearch(searched.node);
    }
    if (!options.output.empty()) {
        savePipeline(tuned, options.output);
        say("wrote " + options.output);
    } else if (!kernels.empty()) {
        say("note: give -o to keep the winners in a pipeline file");
    }
    if (options.json) {
        printJson({{"device", engine.device().info().name}, {"stages", stages}, {"searches", searches}});
    }
    return ExitCode::Done;
}

}  // namespace tl
