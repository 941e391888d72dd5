#include "core/measure/benchmark.h"

#include <algorithm>

#include "core/devices/common/job.h"
#include "core/devices/common/stop.h"
#include "core/devices/common/stopwatch.h"
#include "core/engine/job_sequence.h"
#include "core/engine/layer_runner.h"
#include "core/engine/slots.h"
#include "core/measure/device_nodes.h"

namespace tl {
namespace {

template <class Transfer>
Timing timeTransfer(int repeats, Transfer transfer) {
    std::vector<double> samples(repeats);
    std::ranges::generate(samples, [&] { return transfer().ms; });
    return Timing::of(std::move(samples));
}

Timing timeByTheClock(Device& device, const std::vector<Stage>& stages, const DeviceNodes& nodes, int repeats,
                      const std::stop_token& stop) {
    if (stages.empty()) {
        return {};
    }
    std::vector<Job> jobs = wholeJobsOf(stages, {}, memoryLimitsOf(device.info()));
    for (Job& job : jobs) {
        job.isTimed = false;
    }
    const FetchTile fetch = [&](int node, const Tile& /*tile*/) { return nodes.at(node); };
    runInSequence(device, jobs, fetch, {}, false, stop);
    std::vector<double> samples(repeats);
    std::ranges::generate(samples, [&] {
        std::vector<Job> turn = jobs;
        const Stopwatch stopwatch;
        runInSequence(device, std::move(turn), fetch, {}, false, stop);
        return stopwatch.ms();
    });
    return Timing::of(std::move(samples));
}

}  // namespace

Timing Timing::of(std::vector<double> samples) {
    std::ranges::sort(samples);
    const std::size_t count = samples.size();
    return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples.front(), samples.back()};
}

Throughput Throughput::of(const Computation& computation, double ms) {
    // About where CPUs and GPUs stop waiting for memory.
    constexpr double kFlopsPerByte = 12;
    if (ms <= 0) {
        return {};
    }
    const auto bytes = static_cast<double>(computation.bytesMoved());
    return {1e-6 * bytes / ms, 1e-6 * computation.flops() / ms, computation.flops() > kFlopsPerByte * bytes};
}

Measured measure(Device& device, Job job, const DeviceInputs& inputs, int repeats,
                 const std::stop_token& stop) {
    // An event cannot time less than a few microseconds, so short kernels are launched in batches.
    constexpr double kShortestBatchMs = 0.5;
    constexpr double kLargestBatch = 64;
    Measured measured{device.run(job, inputs, stop)};
    if (device.info().isOpenCl()) {
        const double ms = device.run(job, inputs, stop).kernelMs;
        job.launches = static_cast<int>(std::clamp(kShortestBatchMs / ms, 1.0, kLargestBatch));
    }
    for (int i = 0; i < repeats; ++i) {
        throwIfStopped(stop);
        measured.samples.push_back(device.run(job, inputs, stop).kernelMs);
    }
    return measured;
}

Benchmark benchmark(Engine& engine, const Tensor& input, const Chain& nested, int repeats,
                    const std::stop_token& stop) {
    Device& device = engine.device();
    const auto [chain, wanted] = FlatChain::of(nested);
    const std::vector<Stage> stages = stagesOf(chain, fusionFor(device.info()), false, wanted);
    Benchmark result{device.info(), engine.copyRate()};
    DeviceNodes nodes(device, input, chain);
    result.upload = timeTransfer(repeats, [&] { return device.upload(input); });
    for (const ChainStep& step : nested.steps) {
        result.steps.push_back({step.number, step.operation});
    }

    std::vector<double> totals(repeats);
    // A model's row has the sums of its own steps.
    std::vector samples(nested.steps.size(), totals);
    for (const ChainStep& step : chain.steps) {
        if (step.state != StepState::Ready || step.loadedTensor() != nullptr) {
            continue;
        }
        const Stage alone = Stage::of(step);
        Measured measured = measure(device, Job::whole(alone), nodes.inputsOf(alone), repeats, stop);
        nodes.add(step.number, measured.first.output);
        result.compileMs += measured.first.compileMs;
        StepBenchmark& row = result.steps[step.owner - 1];
        std::vector<double>& own = samples[step.owner - 1];
        std::ranges::transform(own, measured.samples, own.begin(), std::plus());
        row.kernel = Timing::of(own);
        row.throughput = Throughput::of(*nested.steps[step.owner - 1].computation, row.kernel.median);
        row.schedule = step.layer.empty() ? measured.first.schedule : std::string(kByLayers);
        row.fallback = row.fallback.empty() ? measured.first.fallback : row.fallback;

        // The chain's time has each stage once, at its last step, and no step that the result does not need.
        const auto stage = std::ranges::lower_bound(stages, step.number, {}, &Stage::output);
        if (stage != stages.end() && stage->output() == step.number) {
            if (stage->steps.size() > 1) {
                measured = measure(device, Job::whole(*stage), nodes.inputsOf(*stage), repeats, stop);
                result.compileMs += measured.first.compileMs;
            }
            std::ranges::transform(totals, measured.samples, totals.begin(), std::plus());
        }
        if (stage == stages.end() || stage->output() == step.number ||
            stage->steps.front()->number > step.number) {
            nodes.keepForStepsAfter(step.number);
        }
    }
    result.chain = Timing::of(totals);
    result.wall = timeByTheClock(device, stages, nodes, repeats, stop);
    const DeviceTensor& output = *nodes.at(chain.producerOf(wanted.front()));
    result.download = timeTransfer(repeats, [&] { return device.read(output, output.desc().whole()); });
    return result;
}

}  // namespace tl
