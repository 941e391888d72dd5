#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/base/errors.h"
#include "core/compare/record_file.h"
#include "core/compare/report.h"
#include "core/devices/device_list.h"
#include "core/engine/files/data_set.h"
#include "core/io/files.h"
#include "core/pipeline/value_json.h"

namespace tl {
namespace {

Json toleranceJson(const ToleranceSummary& tolerance) {
    return {
        {"atol", tolerance.absolute}, {"rtol", tolerance.relative}, {"per_element", tolerance.isPerElement}};
}

Json stepJson(const Comparison& comparison, const ChainStep& step) {
    Json json{{"step", step.number},
              {"op", step.operation->name},
              {"max_abs", nullptr},
              {"own_max_abs", nullptr},
              {"mismatches", nullptr}};
    const auto addRun = [&](const std::string& side, const Record& record) {
        const RecordedStep& run = record.steps[step.number - 1];
        json[side + "_ms"] = run.ms;
        if (!run.fallback.empty()) {
            json[side + "_fallback"] = run.fallback;
        }
    };
    addRun("a", comparison.a);
    if (comparison.b) {
        addRun("b", *comparison.b);
        const StepVerdict& found = comparison.steps[step.number - 1];
        json.update({{"max_abs", valueToJson(found.chained.maxAbs)},
                     {"own_max_abs", valueToJson(found.own.maxAbs)},
                     {"mismatches", found.chained.mismatches},
                     {"own_mismatches", found.own.mismatches},
                     {"verdict", nameOf(found.own.verdict())},
                     {"tolerance", toleranceJson(found.tolerance)}});
    } else if (step.number == std::ssize(comparison.a.steps)) {
        json.update({{"max_abs", valueToJson(comparison.result.difference.maxAbs)},
                     {"mismatches", comparison.result.difference.mismatches}});
    }
    return json;
}

Json layersJson(const Comparison& comparison) {
    Json json{{"first_divergent_layer", nullptr},
              {"first_overflowing_layer", nullptr},
              {"lossiest_layers", Json::array()},
              {"layers", Json::array()}};
    if (const std::optional<std::string> first = comparison.firstDivergentLayer()) {
        json["first_divergent_layer"] = *first;
    }
    for (const LayerComparison& model : comparison.models) {
        if (const LayerVerdict* first = model.firstOverflowing();
            first != nullptr && json["first_overflowing_layer"].is_null()) {
            json["first_overflowing_layer"] = model.addressOf(*first);
        }
        for (const LayerVerdict* each : model.lossiest()) {
            json["lossiest_layers"].push_back(model.addressOf(*each));
        }
        for (const LayerVerdict& each : model.layers) {
            json["layers"].push_back({{"name", model.addressOf(each)},
                                      {"op", model.model->layers[each.layer].op},
                                      {"verdict", nameOf(each.own.verdict())},
                                      {"max_abs", valueToJson(each.chained.maxAbs)},
                                      {"own_max_abs", valueToJson(each.own.maxAbs)},
                                      {"loss", valueToJson(each.loss)},
                                      {"a_ms", each.ms}});
        }
    }
    return json;
}

Json comparisonJson(const Comparison& comparison) {
    const auto& [found, psnr, ssim] = comparison.result;
    const std::optional<int> first = comparison.firstDivergentStep();
    Json steps = Json::array();
    for (const ChainStep& step : comparison.a.chain.steps) {
        steps.push_back(stepJson(comparison, step));
    }
    const Dims& at = found.worst;
    Json json{
        {"match", comparison.matches()},
        {"verdict", comparison.verdictWords()},
        {"first_divergent_step", first ? Json(*first) : Json()},
        {"a", comparison.a.device.name},
        {"b", comparison.nameOfB},
        {"max_abs", valueToJson(found.maxAbs)},
        {"max_ulps", valueToJson(found.maxUlps)},
        {"mismatches", found.mismatches},
        {"past_tolerance", found.beyondTolerance},
        {"worst", found.mismatches > 0 ? Json{{"n", at.n}, {"c", at.c}, {"y", at.h}, {"x", at.w}} : Json()},
        {"rmse", valueToJson(found.rmse())},
        {"psnr", valueToJson(psnr)},
        {"ssim", ssim ? Json(*ssim) : Json()},
        {"tolerance", toleranceJson(comparison.tolerance)},
        {"notes", jsonOf(comparison.notes)},
        {"steps", steps}};
    json.update(layersJson(comparison));
    return json;
}

Comparison compare(const Options& options) {
    const DeviceList devices = DeviceList::discover();
    Pipeline pipeline = options.pipelineForInput();
    const bool hasModel = std::ranges::any_of(pipeline.steps, &Step::isModel);
    const bool isPrecision = hasModel && (options.against == "f32" || options.against == "f16");
    const DeviceInfo* other =
        isSample(options.against) || isPrecision ? nullptr : devices.deviceOrFile(options.against);
    const FileRef file = FileRef::parse(options.against);
    const ToleranceOverride chosen{options.absoluteTolerance, options.relativeTolerance};
    std::optional<Record> b;
    const bool isWholeFile =
        other == nullptr && !isPrecision && file.entry.empty() && options.againstRaw.empty();
    if (isWholeFile && isRecord(file.path)) {
        b = loadRecord(file.path);
        if (!options.hasChain()) {
            options.checkConsent(b->pipeline, options.against);
            pipeline.steps = b->pipeline.steps;
        }
    }

    // Two files with no step between them are compared as they are stored, even in 64 bits.
    const bool comparesFiles =
        other == nullptr && !b && std::ranges::none_of(pipeline.steps, &Step::isEnabled);
    const LoadedTensor input = loadInput(FileRef::parse(options.operands.front()), pipeline.input,
                                         comparesFiles ? LoadPurpose::Comparing : LoadPurpose::Computing);
    Engine engine(openDevice(options.limited(announceDevice(devices, options.device()))));
    const Record a = recordRun(engine, KeyedTensor(input.tensor), pipeline);
    std::optional<Comparison> comparison;
    if (other != nullptr) {
        Engine otherEngine(openDevice(options.limited(*other)));
        b = recordRun(otherEngine, a.input, pipeline);
        comparison = compareSteps(engine, a, *b, layersOn(otherEngine, *b), chosen);
    } else if (isPrecision) {
        b = recordRun(engine, a.input, withPrecision(pipeline, parseDType(options.against)));
        comparison = compareSteps(engine, a, *b, layersOn(engine, *b), chosen);
        comparison->nameOfB += ", with its models in " + options.against;
    } else if (b) {
        comparison = compareSteps(engine, a, *b, layersIn(file.path, *b), chosen);
    } else if (hasModel && isWholeFile) {
        comparison = compareWithDump(engine, a, options.against, LayerDump::open(file.path), chosen);
        if (!comparison && std::filesystem::is_directory(file.path)) {
            throw UserError(options.against +
                            ": it holds no npy or pb file that is named like a layer of the model");
        }
    }
    if (!comparison) {
        const LoadedTensor loaded = options.loadAgainst();
        comparison =
            compareResult(a, options.against, loaded,
                          {chosen, options.orderOf(loaded), comparesFiles ? input.storedForm : std::nullopt});
    }
    comparison->notes.insert(comparison->notes.begin(), input.notes.begin(), input.notes.end());
    return *comparison;
}

Json columnJson(const std::vector<DeviceColumn>& columns, std::size_t index) {
    const DeviceColumn& column = columns[index];
    Json json{{"name", column.device.name}, {"match", false}, {"steps", Json::array()}};
    if (!column.comparison) {
        json["error"] = column.error;
        return json;
    }
    json.update(comparisonJson(*column.comparison));
    for (Json& step : json["steps"]) {
        step["fastest"] = fastestAt(columns, step["step"]) == index;
    }
    return json;
}

ExitCode compareAllDevices(const Options& options) {
    const Pipeline pipeline = options.pipelineForInput();
    const LoadedTensor input = loadInput(FileRef::parse(options.operands.front()), pipeline.input);
    std::vector<DeviceInfo> devices = DeviceList::discover().devices;
    std::ranges::transform(devices, devices.begin(),
                           [&](const DeviceInfo& each) { return options.limited(each); });
    const std::vector<DeviceColumn> columns = compareDevices(
        devices, KeyedTensor(input.tensor), pipeline, {options.absoluteTolerance, options.relativeTolerance});

    sayNotes(input.notes);
    Json json = Json::array();
    ExitCode code = ExitCode::Done;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const auto& [device, comparison, error] = columns[i];
        json.push_back(columnJson(columns, i));
        if (comparison) {
            sayNotes(comparison->notes, device.name);
            code = comparison->matches() ? code : std::max(code, ExitCode::Different);
        } else {
            say(fmt::format("error: {}: {}", device.name, error));
            code = device.obstacle.empty() ? ExitCode::DeviceFault : code;
        }
    }
    if (!options.report.empty()) {
        writeFile(options.report, reportPage(columns, pipeline, options.operands.front()));
        say("wrote " + options.report);
    }
    if (options.json) {
        printJson({{"match", code == ExitCode::Done}, {"devices", json}});
    } else {
        printTable(deviceTable(columns, pipeline));
        fmt::print(
            "\nEach cell has the verdict, the largest error and the time. A star marks the fastest.\n");
    }
    return code;
}

}  // namespace

ExitCode compareCommand(const Options& options) {
    const bool isPattern =
        options.against.find(kStemMark) != std::string::npos && !std::filesystem::exists(options.against);
    if (isPattern || options.operands.size() > 1 || isFolder(options.inputs().front()) ||
        options.shard != Options().shard) {
        return compareFolderCommand(options);
    }
    if (!options.report.empty()) {
        options.checkSideOutput(options.report);
    }
    if (options.allDevices) {
        return compareAllDevices(options);
    }
    if (options.against.empty()) {
        throw UserError("there is nothing to compare with; give --against or --all-devices");
    }
    const Comparison comparison = compare(options);
    sayNotes(comparison.notes);
    if (!options.report.empty()) {
        writeFile(options.report, reportPage(comparison, options.operands.front()));
        say("wrote " + options.report);
    }
    if (options.json) {
        printJson(comparisonJson(comparison));
    } else {
        fmt::print("A: {}\nB: {}\n\n", comparison.a.device.name, comparison.nameOfB);
        if (!comparison.a.steps.empty()) {
            printTable(stepTable(comparison));
            fmt::print("\n");
        }
        for (const LayerComparison& model : comparison.models) {
            printTable(layerTable(model));
            fmt::print("\n");
        }
        printTable(resultTable(comparison));
        fmt::print("\n{}\n", conclusionOf(comparison));
    }
    return comparison.matches() ? ExitCode::Done : ExitCode::Different;
}

}  // namespace tl
