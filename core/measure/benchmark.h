#pragma once

#include "core/devices/common/job.h"
#include "core/engine/engine.h"

namespace tl {

/// Milliseconds over repeated runs.
struct Timing {
    double median = 0;
    double min = 0;
    double max = 0;

    static Timing of(std::vector<double> samples);
};

struct Throughput {
    /// Bytes of the inputs and the output, each counted once.
    double gbPerSecond = 0;
    /// 0 where moving bytes is all the work.
    double gflopsPerSecond = 0;
    /// Whether there is so much arithmetic per byte that GFLOP/s is the figure to judge by.
    bool isArithmeticBound = false;

    static Throughput of(const Computation& computation, double ms);
};

struct StepBenchmark {
    int number = 0;
    const Operation* operation = nullptr;
    Timing kernel;
    Throughput throughput;
    std::string schedule;
    std::string fallback;
};

struct Benchmark {
    DeviceInfo device;
    double copyRate = 0;
    double compileMs = 0;
    Timing upload;
    Timing download;
    /// The whole chain as `run` runs it, fused.
    Timing chain;
    /// One warm run of that by the wall clock, from the input on the device to a finished queue.
    Timing wall;
    /// Each step alone. A disabled one takes no time.
    std::vector<StepBenchmark> steps;
};

struct Measured {
    /// The warm-up run.
    Execution first;
    std::vector<double> samples;
};

/// Warms up, then times one job `repeats` times. Throws DeviceError and Cancelled.
Measured measure(Device& device, Job job, const DeviceInputs& inputs, int repeats,
                 const std::stop_token& stop);

/// Warms up, then times everything `repeats` times. Throws UserError, DeviceError and Cancelled.
Benchmark benchmark(Engine& engine, const Tensor& input, const Chain& nested, int repeats,
                    const std::stop_token& stop = {});

/// What `bench --json` prints.
std::string benchmarkJson(const std::vector<Benchmark>& results);
/// One row for each device and step. A spreadsheet reads the names as text.
std::string benchmarkCsv(const std::vector<Benchmark>& results);

}  // namespace tl
