#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "core/base/errors.h"
#include "core/compare/record_file.h"
#include "core/devices/device_list.h"
#include "core/engine/batch.h"
#include "core/pipeline/wiring.h"

namespace tl {
namespace {

std::string stageName(const StageTime& stage, const Pipeline& pipeline) {
    std::vector<std::string_view> names(stage.steps.size());
    std::ranges::transform(stage.steps, names.begin(),
                           [&](int number) { return pipeline.steps[number - 1].operation().name; });
    return fmt::format("{}", fmt::join(names, " + "));
}

Json outcomeJson(const BatchOutcome& outcome, const Pipeline& pipeline) {
    constexpr std::array kStatuses{"written", "skipped", "failed", "failed"};
    Json json{{"input", outcome.item.input.text()},
              {"status", kStatuses[static_cast<std::size_t>(outcome.status)]},
              {"outputs", std::vector<std::string>(outcome.files.begin(), outcome.files.end())},
              {"notes", jsonOf(outcome.notes)}};
    if (!outcome.error.empty()) {
        json["error"] = outcome.error;
    }
    if (outcome.status == BatchStatus::Written) {
        const RunTimes& times = outcome.times;
        json.update(jsonOf(*outcome.result));
        json.update({{"compile_ms", times.compileMs},
                     {"upload_ms", times.uploadMs},
                     {"download_ms", times.downloadMs},
                     {"tiles", times.tiles},
                     {"stages", Json::array()}});
        for (const auto& [name, desc] : outcome.taken) {
            json["taken"][name] = jsonOf(desc);
        }
        for (const StageTime& stage : times.stages) {
            json["stages"].push_back({{"steps", stage.steps},
                                      {"name", stageName(stage, pipeline)},
                                      {"kernel_ms", stage.kernelMs},
                                      {"schedule", stage.schedule}});
        }
    }
    return json;
}

void printTimes(const RunTimes& times, const Pipeline& pipeline) {
    const auto row = [](std::string_view name, double ms) { fmt::print("{:>11.3f} ms  {}\n", ms, name); };
    row("upload", times.uploadMs);
    for (const StageTime& stage : times.stages) {
        row(stageName(stage, pipeline), stage.kernelMs);
    }
    row("download", times.downloadMs);
    row("building or loading programs", times.compileMs);
    if (times.tiles > 1) {
        fmt::print("It ran in {} tiles, to fit the device's memory.\n", times.tiles);
    }
}

std::string takenText(const BatchOutcome& outcome) {
    std::vector<std::string> parts;
    parts.reserve(outcome.taken.size());
    for (const auto& [name, desc] : outcome.taken) {
        parts.push_back(fmt::format("{} ({})", name, desc.text()));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

void sayOutcome(const BatchOutcome& outcome, const std::string& progress) {
    const std::string input = outcome.item.input.text();
    sayNotes(outcome.notes, input);
    if (outcome.status == BatchStatus::Written) {
        const std::string more = fmt::format(" and {} more", outcome.files.size() - 1);
        say(fmt::format("{}wrote {}{}: {}", progress, outcome.files.front().string(),
                        outcome.files.size() > 1 ? more : "",
                        outcome.taken.empty() ? outcome.result->text() : takenText(outcome)));
    } else if (outcome.status == BatchStatus::Skipped) {
        say(fmt::format("{}skipped {}: its output exists", progress, input));
    } else {
        say(fmt::format("{}error: {}", progress, outcome.error));
    }
}

void checkOutputs(const Options& options) {
    if (options.record.empty()) {
        if (options.output.empty()) {
            throw UserError("there is nothing to write; give -o or --record");
        }
        return;
    }
    if (options.operands.size() > 1 || std::filesystem::is_directory(options.operands.front())) {
        throw UserError("--record takes one input");
    }
    options.checkSideOutput(options.record);
}

void writeRecord(Engine& engine, const Options& options, const Pipeline& pipeline,
                 const std::stop_token& stop) {
    const LoadedTensor input = loadInput(FileRef::parse(options.operands.front()), pipeline.input);
    const Record record = recordRun(engine, KeyedTensor(input.tensor), pipeline, stop);
    // With an output, the batch says them.
    if (options.output.empty()) {
        sayNotes(input.notes);
        sayNotes(record.notes());
    }
    saveRecord(record, options.record);
    say("wrote the record " + options.record);
}

BatchRequest requestOf(const Options& options) {
    if (!options.view.empty() && !options.asShown) {
        throw UserError("--view only changes the picture that --as-shown writes; add that flag");
    }
    BatchRequest request{.output = options.output,
                         .pipeline = options.pipeline(),
                         .options = {options.asShown, options.quality, options.force},
                         .skipExisting = options.skipExisting,
                         .shard = Shard::parse(options.shard),
                         .record = options.record};
    if (!options.take.empty() && (options.asShown || options.output.empty())) {
        throw UserError("--take writes values under their names, so it needs -o and excludes --as-shown");
    }
    for (const std::string& name : options.take) {
        if (std::ranges::count(request.options.take, name, &TakenResult::name) == 0) {
            request.options.take.push_back({name, findNode(request.pipeline.steps, name)});
        }
    }
    for (const std::string& operand : options.operands) {
        request.inputs.push_back(FileRef::parse(operand));
    }
    return request;
}

}  // namespace

ExitCode runCommand(const Options& options) {
    const Interruption interruption;
    const BatchRequest request = requestOf(options);
    checkOutputs(options);
    const std::vector<BatchItem> items =
        options.output.empty() ? std::vector<BatchItem>() : planBatch(request);
    const std::vector<std::filesystem::path> passedOver = passedOverBy(request);
    const DeviceList devices = DeviceList::discover();
    Engine engine(openDevice(options.limited(announceDevice(devices, options.device()))));

    if (!options.record.empty()) {
        writeRecord(engine, options, options.pipelineForInput(), interruption.token());
    }

    std::size_t done = 0;
    const std::vector<BatchOutcome> outcomes =
        runBatch(engine, request, items, interruption.token(), [&](const BatchOutcome& outcome) {
            sayOutcome(outcome, items.size() > 1 ? fmt::format("[{}/{}] ", ++done, items.size()) : "");
        });

    for (const std::filesystem::path& file : passedOver) {
        say(fmt::format("passed over {}: it is not named as an image or tensor that can be read",
                        file.string()));
    }

    const auto count = [&](BatchStatus status) {
        return std::ranges::count(outcomes, status, &BatchOutcome::status);
    };
    const std::int64_t failed = count(BatchStatus::Failed) + count(BatchStatus::DeviceFailed);
    const bool isInterrupted = outcomes.size() < items.size();
    if ((items.size() != 1 && !options.output.empty()) || isInterrupted) {
        say(fmt::format(
            "{} written, {} skipped, {} failed{}", count(BatchStatus::Written), count(BatchStatus::Skipped),
            failed,
            isInterrupted ? fmt::format(", {} left: interrupted", items.size() - outcomes.size()) : ""));
    }
    if (options.json) {
        Json files = Json::array();
        for (const BatchOutcome& outcome : outcomes) {
            files.push_back(outcomeJson(outcome, request.pipeline));
        }
        printJson({{"device", engine.device().info().name},
                   {"interrupted", isInterrupted},
                   {"files", files},
                   {"passed_over", std::vector<std::string>(passedOver.begin(), passedOver.end())}});
    } else if (items.size() == 1 && count(BatchStatus::Written) == 1 && !outcomes[0].times.stages.empty()) {
        printTimes(outcomes[0].times, request.pipeline);
    }

    if (isInterrupted) {
        return ExitCode::Interrupted;
    }
    if (count(BatchStatus::DeviceFailed) > 0) {
        return ExitCode::DeviceFault;
    }
    return failed > 0 ? ExitCode::UserFault : ExitCode::Done;
}

}  // namespace tl
