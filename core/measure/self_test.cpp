#include "core/measure/self_test.h"

#include <algorithm>
#include <random>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/compare/tolerance.h"
#include "core/devices/common/stop.h"
#include "core/devices/reference/reference_device.h"
#include "core/measure/self_test_cases.h"
#include "core/ops/computation.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/step_text.h"

namespace tl {
namespace {

Tensor noiseOf(const TensorDesc& desc, std::mt19937& random) {
    const Interval range = nominalRange(desc.dtype);
    std::vector<double> values(desc.elementCount());
    std::ranges::generate(values,
                          [&] { return std::uniform_real_distribution(range.low, range.high)(random); });
    return Tensor::fromValues(desc, values);
}

std::string withoutArrays(const std::string& step) {
    const std::size_t first = step.find("[[");
    return first == std::string::npos ? step
                                      : step.substr(0, first) + "…" + step.substr(step.rfind("]]") + 2);
}

void runCase(Device& device, const SelfTestCase& test, std::mt19937& random, OperationTest& result,
             const std::stop_token& stop) {
    AssetStore assets;
    const Chain chain = Chain::prepare({.steps = {test.step}}, test.input, assets);
    if (chain.steps.front().state != StepState::Ready) {
        return;
    }
    Job job = Job::whole(Stage::of(chain.steps.front()));
    const std::vector inputs(job.inputs.size(), noiseOf(test.input, random));
    const auto resultOn = [&](Device& runner) {
        const DeviceInputs uploaded(inputs.size(), runner.upload(inputs.front()).tensor);
        return runner.valuesOf(*runner.run(job, uploaded, stop).output);
    };
    ReferenceDevice reference{DeviceInfo()};
    const Tensor expected = resultOn(reference);
    const Tolerance tolerance = stepTolerance(job.stage.computation, inputs);

    std::vector<std::optional<Schedule>> schedules;
    std::ranges::copy(device.fallbacks(*job.stage.computation), std::back_inserter(schedules));
    schedules.resize(std::max<std::size_t>(1, schedules.size()));
    const std::string label =
        fmt::format("{} on {}", withoutArrays(formatStep(test.step)), test.input.text());
    const int runsBefore = result.runs;
    for (const std::optional<Schedule>& schedule : schedules) {
        throwIfStopped(stop);
        job.schedule = schedule;
        job.poisonsOutput = true;
        try {
            const Difference found = difference(resultOn(device), expected, tolerance);
            ++result.runs;
            if (found.beyondTolerance == 0) {
                continue;
            }
            result.failures.push_back(fmt::format("{}, {}: {} of {} values are wrong, by up to {:.4g}", label,
                                                  schedule ? schedule->name() : "as it is",
                                                  found.beyondTolerance, found.count, found.maxAbs));
            if (schedule) {
                device.reject(job.stage, *schedule);
            }
        } catch (const DeviceError& error) {
            result.unavailable.push_back(fmt::format("{}, {}", label, error.what()));
        }
    }
    if (result.runs == runsBefore) {
        result.failures.push_back(label + ": no schedule runs");
    }
}

}  // namespace

std::vector<OperationTest> selfTest(Device& device, const SelfTestProgress& progress,
                                    const std::stop_token& stop) {
    std::vector<OperationTest> results;
    for (const Operation* operation : allOperations()) {
        if (operation->hasReference()) {
            results.push_back({operation});
        }
    }
    // NOLINTNEXTLINE(bugprone-random-generator-seed): a report must be repeatable.
    std::mt19937 random(1);
    int done = 0;
    for (OperationTest& result : results) {
        progress(done++, static_cast<int>(results.size()), result.operation->name);
        for (const SelfTestCase& test : selfTestCasesOf(*result.operation)) {
            runCase(device, test, random, result, stop);
        }
    }
    return results;
}

std::string selfTestReport(const DeviceInfo& device, const std::vector<OperationTest>& results) {
    std::string report = fmt::format("Device: {} ({})\nPlatform: {}, driver {}\n\n", device.name,
                                     nameOf(device.type), device.platform, device.driver);
    for (const OperationTest& result : results) {
        report += fmt::format("{:<17} {}, {} runs\n", result.operation->name,
                              result.passed() ? "passed" : "FAILED", result.runs);
        for (const std::string& failure : result.failures) {
            report += fmt::format("    wrong: {}\n", failure);
        }
        for (const std::string& fault : result.unavailable) {
            report += fmt::format("    passed over: {}\n", fault);
        }
    }
    const auto passed = std::ranges::count_if(results, &OperationTest::passed);
    return report +
           fmt::format("\n{} of {} operations passed.{}\n", passed, results.size(),
                       passed < std::ssize(results)
                           ? " A schedule that gave wrong values is not used on this device and driver again."
                           : "");
}

}  // namespace tl
