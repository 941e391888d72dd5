#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "core/base/errors.h"
#include "core/compare/record_file.h"
#include "core/devices/device_list.h"
#include "core/engine/files/batch.h"
#include "core/measure/kernel_check.h"
#include "core/pipeline/sweep.h"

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
            if (!stage.finding.empty()) {
                json["stages"].back()["finding"] = stage.finding;
            }
        }
    }
    return json;
}

void printTimes(const RunTimes& times, const Pipeline& pipeline) {
    const auto row = [](std::string_view name, double ms) { fmt::print("{:>11.3f} ms  {}\n", ms, name); };
    row("upload", times.uploadMs);
    for (const StageTime& stage : times.stages) {
        row(stageName(stage, pipeline) + (stage.finding.empty() ? "" : ": " + stage.finding), stage.kernelMs);
    }
    row("download", times.downloadMs);
    row("building or loading programs", times.compileMs);
    if (times.tiles > 1) {
        fmt::print("It ran in {} tiles, to fit the device's memory.\n", times.tiles);
    }
}

std::string takenText(const BatchOutcome& outcome) {
    constexpr std::size_t kMostNamed = 8;
    if (outcome.taken.size() > kMostNamed) {
        return fmt::format("{} tensors", outcome.taken.size());
    }
    std::vector<std::string> parts;
    parts.reserve(outcome.taken.size());
    for (const auto& [name, desc] : outcome.taken) {
        parts.push_back(fmt::format("{} ({})", name, desc.text()));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

void sayOutcome(const BatchOutcome& outcome, const std::string& progress) {
    const std::string input = outcome.item.input.text();
    for (const StageTime& stage : outcome.times.stages) {
        if (const std::string& text = stage.printed; !text.empty()) {
            say(text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0)));
        }
    }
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
        if (options.output.empty() && !options.checksKernels) {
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
    saveRecord(record, options.record, layersOn(engine, record, stop));
    say("wrote the record " + options.record);
}

BatchRequest requestOf(const Options& options) {
    if (!options.view.empty() && !options.asShown) {
        throw UserError("--view only changes the picture that --as-shown writes; add that flag");
    }
    BatchRequest request{.inputs = options.inputs(),
                         .output = options.output,
                         .pipeline = options.pipeline(),
                         .options = {options.asShown, options.quality, options.force},
                         .skipExisting = options.skipExisting,
                         .shard = Shard::parse(options.shard),
                         .record = options.record};
    if (!options.take.empty() && (options.asShown || options.output.empty())) {
        throw UserError("--take writes values under their names, so it needs -o and excludes --as-shown");
    }
    for (const std::string& name : options.take) {
        request.options.take.push_back(TakeRequest::parse(name, request.pipeline.steps));
    }
    return request;
}

/// The work for one point of the sweeps.
struct PlannedBatch {
    SweepPoint point;
    BatchRequest request;
    std::vector<BatchItem> items;
};

/// Every point is checked before anything is written.
std::vector<PlannedBatch> planBatches(const Options& options) {
    if (!options.sweeps.empty() && !options.record.empty()) {
        throw UserError("a record holds one run, so --record excludes --sweep");
    }
    std::vector<PlannedBatch> batches;
    std::set<std::filesystem::path> outputs;
    for (const SweepPoint& point : pointsOf(options.sweeps)) {
        Options own = options;
        std::ranges::copy(point.settings, std::back_inserter(own.settings));
        own.output = point.inName(options.output);
        PlannedBatch& batch = batches.emplace_back(PlannedBatch{point, requestOf(own)});
        checkOutputs(options);
        batch.items = options.output.empty() ? std::vector<BatchItem>() : planBatch(batch.request);
        for (const BatchItem& item : batch.items) {
            if (!outputs.insert(item.output).second) {
                throw UserError(
                    fmt::format("two runs of the sweep would write {}; put {{value}} in the output's name, "
                                "and give each value once",
                                item.output.string()));
            }
        }
    }
    return batches;
}

/// Says what Oclgrind finds in the first input that it finds anything in.
bool passesKernelCheck(Engine& engine, const Options& options, const std::vector<PlannedBatch>& batches,
                       const std::stop_token& stop) {
    for (const PlannedBatch& batch : batches) {
        const BatchRequest& request = batch.request;
        for (const FileRef& file : request.shard.shareOf(filesOf(request.inputs))) {
            const Tensor input = loadInput(file, request.pipeline.input).tensor;
            AssetStore assets;
            const KernelCheck check = checkKernels(
                engine, input, Chain::prepare(request.pipeline.forInput(file.path), input.desc(), assets),
                stop);
            sayNotes(check.notes, file.text());
            Json faults = Json::array();
            for (const KernelFault& fault : check.faults) {
                say(fmt::format("error: {} (step {}, on {})", fault.text(), fault.step, file.text()));
                faults.push_back({{"step", fault.step},
                                  {"file", fault.file},
                                  {"line", fault.line},
                                  {"text", fault.text()}});
            }
            if (!check.faults.empty()) {
                if (options.json) {
                    printJson({{"error", check.faults.front().text()}, {"kernel_faults", faults}});
                }
                return false;
            }
            say(fmt::format("{}: Oclgrind found nothing in {} kernel(s) of your own", file.text(),
                            check.checked));
        }
    }
    return true;
}

}  // namespace

ExitCode runCommand(const Options& options) {
    const Interruption interruption;
    const std::vector<PlannedBatch> batches = planBatches(options);
    const BatchRequest& request = batches.front().request;
    const std::size_t total = batches.size() * batches.front().items.size();
    const std::vector<std::filesystem::path> passedOver = passedOverIn(request.inputs);

    const DeviceList devices = DeviceList::discover();
    Engine engine(openDevice(options.limited(announceDevice(devices, options.device()))));
    if (options.checksKernels && !passesKernelCheck(engine, options, batches, interruption.token())) {
        return ExitCode::DeviceFault;
    }
    if (!options.record.empty()) {
        writeRecord(engine, options, options.pipelineForInput(), interruption.token());
    }
    std::size_t done = 0;
    const auto report = [&](const BatchOutcome& outcome) {
        sayOutcome(outcome, total > 1 ? fmt::format("[{}/{}] ", ++done, total) : "");
    };
    std::vector<BatchOutcome> outcomes;
    Json files = Json::array();
    for (const PlannedBatch& batch : batches) {
        for (const BatchOutcome& outcome :
             runBatch(engine, batch.request, batch.items, interruption.token(), report)) {
            outcomes.push_back(outcome);
            files.push_back(outcomeJson(outcome, batch.request.pipeline));
            if (!options.sweeps.empty()) {
                files.back()["settings"] = batch.point.settings;
            }
        }
    }
    sayPassedOver(passedOver);

    const auto count = [&](BatchStatus status) {
        return std::ranges::count(outcomes, status, &BatchOutcome::status);
    };
    const std::int64_t failed = count(BatchStatus::Failed) + count(BatchStatus::DeviceFailed);
    const bool isInterrupted = outcomes.size() < total;
    if ((total != 1 && !options.output.empty()) || isInterrupted) {
        say(fmt::format("{} written, {} skipped, {} failed{}", count(BatchStatus::Written),
                        count(BatchStatus::Skipped), failed,
                        isInterrupted ? fmt::format(", {} left: interrupted", total - outcomes.size()) : ""));
    }
    if (options.json) {
        printJson({{"device", engine.device().info().name},
                   {"interrupted", isInterrupted},
                   {"files", files},
                   {"passed_over", std::vector<std::string>(passedOver.begin(), passedOver.end())}});
    } else if (total == 1 && count(BatchStatus::Written) == 1 && !outcomes[0].times.stages.empty()) {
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
