#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/measure/benchmark.h"

namespace tl {
namespace {

using Json = nlohmann::ordered_json;

/// A leading apostrophe keeps a spreadsheet from running the text as a formula.
std::string csvText(std::string_view text) {
    std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char letter : text) {
        quoted.append(letter == '"' ? 2 : 1, letter);
    }
    return quoted + '"';
}

Json stepJson(const StepBenchmark& step) {
    Json json{{"step", step.number},
              {"op", step.operation->name},
              {"kernel_ms", step.kernel.median},
              {"min_ms", step.kernel.min},
              {"max_ms", step.kernel.max},
              {"gb_s", step.throughput.gbPerSecond},
              {"gflop_s", step.throughput.gflopsPerSecond},
              {"schedule", step.schedule}};
    if (!step.fallback.empty()) {
        json["fallback"] = step.fallback;
    }
    return json;
}

}  // namespace

std::string benchmarkJson(const std::vector<Benchmark>& results) {
    Json devices = Json::array();
    for (const Benchmark& result : results) {
        Json steps = Json::array();
        std::ranges::transform(result.steps, std::back_inserter(steps), stepJson);
        devices.push_back({{"name", result.device.name},
                           {"type", nameOf(result.device.type)},
                           {"driver", result.device.driver},
                           {"copy_gb_s", result.copyRate},
                           {"compile_ms", result.compileMs},
                           {"upload_ms", result.upload.median},
                           {"download_ms", result.download.median},
                           {"kernel_ms", result.chain.median},
                           {"min_ms", result.chain.min},
                           {"max_ms", result.chain.max},
                           {"wall_ms", result.wall.median},
                           {"steps", steps}});
    }
    return Json{{"devices", devices}}.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string benchmarkCsv(const std::vector<Benchmark>& results) {
    std::string csv = "device,step,op,median_ms,min_ms,max_ms,gb_s,gflop_s,schedule\n";
    for (const Benchmark& result : results) {
        const auto row = [&](std::string_view number, std::string_view name, const Timing& timing,
                             std::string_view rest = ",,") {
            csv += fmt::format("{},{},{},{:.6g},{:.6g},{:.6g},{}\n", csvText(result.device.name), number,
                               name, timing.median, timing.min, timing.max, rest);
        };
        row("", "upload", result.upload);
        for (const StepBenchmark& step : result.steps) {
            row(std::to_string(step.number), step.operation->name, step.kernel,
                fmt::format("{:.6g},{:.6g},{}", step.throughput.gbPerSecond, step.throughput.gflopsPerSecond,
                            csvText(step.fallback.empty() ? step.schedule : step.fallback)));
        }
        row("", "download", result.download);
        row("", "fused chain", result.chain);
        row("", "wall clock", result.wall);
    }
    return csv;
}

}  // namespace tl
