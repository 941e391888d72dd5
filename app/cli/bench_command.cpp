#include <algorithm>

#include <fmt/core.h>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/base/errors.h"
#include "core/devices/device_list.h"
#include "core/io/input/input.h"
#include "core/measure/benchmark.h"
#include "core/pipeline/asset_store.h"

namespace tl {
namespace {

void printBenchmark(const Benchmark& result) {
    fmt::print("{}: copies at {:.1f} GB/s; programs took {:.0f} ms to build or load\n", result.device.name,
               result.copyRate, result.compileMs);
    fmt::print("  {:<18}{:>11}{:>11}{:>11}{:>9}{:>9}{:>9}  schedule\n", "", "median ms", "min", "max", "GB/s",
               "of copy", "GFLOP/s");
    const auto row = [](std::string_view name, const Timing& timing, std::string_view rest = "") {
        fmt::print("  {:<18}{:>11.3f}{:>11.3f}{:>11.3f}{}\n", name, timing.median, timing.min, timing.max,
                   rest);
    };
    row("upload", result.upload);
    for (const StepBenchmark& step : result.steps) {
        const Throughput& rate = step.throughput;
        const std::string figures = fmt::format(
            "{:>9.1f}{:>8.0f}%{:>9}  {}", rate.gbPerSecond, 100 * rate.gbPerSecond / result.copyRate,
            rate.gflopsPerSecond > 0 ? fmt::format("{:.1f}", rate.gflopsPerSecond) : "",
            step.fallback.empty() ? step.schedule : step.fallback);
        row(fmt::format("{} {}", step.number, step.operation->name), step.kernel,
            step.schedule.empty() ? "  disabled" : figures);
    }
    row("download", result.download);
    row("chain, fused", result.chain);
    row("chain, wall clock", result.wall);
}

}  // namespace

ExitCode benchCommand(const Options& options) {
    const Pipeline pipeline = options.pipelineForInput();
    if (pipeline.steps.empty()) {
        throw UserError("there is nothing to time; give --step or --pipeline");
    }
    const LoadedTensor input = loadInput(FileRef::parse(options.operands.front()), pipeline.input);
    AssetStore assets;
    const Chain chain = Chain::prepare(pipeline, input.tensor.desc(), assets);
    say(fmt::format("{} to {}", chain.input.text(), chain.output().text()));
    sayNotes(input.notes);
    sayNotes(chain.notes());

    const DeviceList list = DeviceList::discover();
    std::vector<DeviceInfo> devices;
    for (const std::string& wanted :
         options.devices.empty() ? std::vector<std::string>{""} : options.devices) {
        devices.push_back(announceDevice(list, wanted));
    }
    std::vector<Benchmark> results;
    for (const DeviceInfo& device : devices) {
        Engine engine(openDevice(options.limited(device)));
        results.push_back(benchmark(engine, input.tensor, chain, options.repeat));
    }
    if (options.json) {
        fmt::print("{}", benchmarkJson(results));
    } else {
        std::ranges::for_each(results, printBenchmark);
    }
    return ExitCode::Done;
}

}  // namespace tl
