#include "core/devices/opencl/launcher.h"

#include <numeric>
#include <utility>

#include "core/devices/common/stopwatch.h"

namespace tl::opencl {
namespace {

/// The buffers that change from one run of a plan to the next.
struct RunBuffers {
    std::vector<cl::Buffer> inputs;
    BufferPool::Lease output;
    std::vector<BufferPool::Lease> scratch;
    /// Null where nothing is counted.
    BufferPool::Lease counters;
};

void setArguments(const CompiledLaunch& launch, const RunBuffers& buffers) {
    cl::Kernel& kernel = launch.program->kernel;
    const auto count = static_cast<cl_uint>(launch.arguments.size());
    for (cl_uint i = 0; i < count; ++i) {
        switch (const KernelArgument& argument = launch.arguments[i]; argument.kind) {
        case KernelArgument::Kind::Input: kernel.setArg(i, buffers.inputs.at(argument.number)); break;
        case KernelArgument::Kind::Output: kernel.setArg(i, buffers.output->buffer); break;
        case KernelArgument::Kind::Scratch:
            kernel.setArg(i, buffers.scratch.at(argument.number)->buffer);
            break;
        case KernelArgument::Kind::Constants: kernel.setArg(i, launch.constants[i]->buffer); break;
        case KernelArgument::Kind::LocalMemory: kernel.setArg(i, cl::Local(argument.number)); break;
        case KernelArgument::Kind::Immediate:
            kernel.setArg(i, argument.bytes.size(), argument.bytes.data());
            break;
        }
    }
    if (launch.takesCounters && buffers.counters) {
        kernel.setArg(count, buffers.counters->buffer);
    }
}

/// Follows one run of a plan from its first launch to its report.
class RunInFlight {
public:
    RunInFlight(cl::CommandQueue queue, BufferPool::Lease counters, const LaunchOptions& options)
        : queue_(std::move(queue)), counters_(std::move(counters)), options_(options) {}
    RunInFlight(const RunInFlight&) = delete;
    RunInFlight& operator=(const RunInFlight&) = delete;
    /// Transfers have a queue of their own, and must not be handed a buffer that an abandoned run still uses.
    ~RunInFlight() {
        if (!isFinished_) {
            clFinish(queue_());
        }
    }

    void enqueue(const CompiledLaunch& launch, bool isTimed) {
        queue_.enqueueNDRangeKernel(launch.program->kernel, cl::NullRange, launch.items, launch.group,
                                    nullptr, isTimed ? &events_.emplace_back() : nullptr);
    }

    /// With `mayHaveGaps`, every launch is timed, and what the driver did between them is left out.
    LaunchReport finish(bool mayHaveGaps) {
        cl::Event::waitForEvents(events_);
        isFinished_ = true;
        const double ms = mayHaveGaps ? std::transform_reduce(
                                            events_.begin(), events_.end(), 0.0, std::plus(),
                                            [](const cl::Event& event) { return elapsedMs(event, event); })
                                      : elapsedMs(events_.front(), events_.back());
        return {.kernelMs = ms / options_.repeats, .counts = readCounts()};
    }

private:
    std::vector<std::int64_t> readCounts() const {
        std::vector<std::int64_t> totals(options_.counters);
        if (counters_) {
            std::vector<cl_uint> copies(totals.size() * kCounterCopies);
            queue_.enqueueReadBuffer(counters_->buffer, CL_TRUE, 0, copies.size() * sizeof(cl_uint),
                                     copies.data());
            for (std::size_t i = 0; i < copies.size(); ++i) {
                totals[i % totals.size()] += copies[i];
            }
        }
        return totals;
    }

    cl::CommandQueue queue_;
    BufferPool::Lease counters_;
    LaunchOptions options_;
    std::vector<cl::Event> events_;
    bool isFinished_ = false;
};

}  // namespace

Launcher::Launcher(const cl::Device& device, bool sharesHostMemory, const Options& options)
    : context_(device),
      queue_(context_, device, CL_QUEUE_PROFILING_ENABLE),
      buffers_(std::make_shared<BufferPool>(context_, device, sharesHostMemory)),
      programs_(context_, device, options.programFolder),
      compiler_(queue_, programs_, *buffers_),
      poisonsOutputs_(options.poisonsOutputs) {}

BufferPool::Lease Launcher::acquireOutput(std::size_t size, std::optional<std::byte> poison) {
    BufferPool::Lease lease = buffers_->acquire(size);
    if (poisonsOutputs_ || poison) {
        queue_.enqueueFillBuffer(lease->buffer, static_cast<cl_uchar>(poison.value_or(kPoison)), 0, size);
    }
    return lease;
}

void Launcher::occupyDevice(std::size_t launches) {
    // About 25 µs on a fast GPU. A slow host takes half of that for a launch.
    constexpr cl_int kRoundsPerLaunch = 10000;
    static const std::string source = ProgramSource(1).include("common/occupy.cl").text();
    const BufferPool::Lease result = buffers_->acquire(sizeof(cl_uint));
    cl::Kernel kernel = programs_.get(source, "occupy").kernel;
    kernel.setArg(0, result->buffer);
    kernel.setArg(1, static_cast<cl_int>(launches) * kRoundsPerLaunch);
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1), cl::NDRange(1));
    queue_.flush();
}

QueuedPlan Launcher::enqueue(const CompiledPlan& plan, const std::vector<cl::Buffer>& inputs,
                             std::size_t outputBytes, const LaunchOptions& options) {
    RunBuffers buffers{inputs, acquireOutput(outputBytes, options.poison)};
    for (const std::int64_t size : plan.scratchBytes) {
        buffers.scratch.push_back(acquireOutput(size, options.poison));
    }
    if (const std::size_t size = options.counters * kCounterCopies * sizeof(cl_uint); size > 0) {
        buffers.counters = buffers_->acquire(size);
        queue_.enqueueFillBuffer(buffers.counters->buffer, cl_uint{0}, 0, size);
    }
    const auto run = std::make_shared<RunInFlight>(queue_, buffers.counters, options);

    bool isFirstRun = false;
    for (const CompiledLaunch& launch : plan.launches) {
        isFirstRun = !std::exchange(launch.program->hasRun, true) || isFirstRun;
    }
    if (isFirstRun) {
        // A first run is timed by the clock too, so earlier work must be out of its way.
        queue_.finish();
    }
    const std::size_t count = options.repeats * plan.launches.size();
    if (options.repeats > 1) {
        occupyDevice(count);
    }
    const Stopwatch running;
    for (std::size_t i = 0; i < count; ++i) {
        const CompiledLaunch& launch = plan.launches[i % plan.launches.size()];
        // Two launches may share a kernel.
        if (i == 0 || plan.launches.size() > 1) {
            setArguments(launch, buffers);
        }
        // An event holds up the launch behind it, so only the two ends get one.
        run->enqueue(launch, isFirstRun || i == 0 || i + 1 == count);
    }
    if (!isFirstRun) {
        queue_.flush();
        return {buffers.output, [run] { return run->finish(false); }};
    }
    // Between these launches, the driver may have been compiling.
    LaunchReport report = run->finish(true);
    report.compileMs = plan.buildMs + std::max(0.0, running.ms() - report.kernelMs * options.repeats);
    return {buffers.output, [report] { return report; }};
}

Launched Launcher::execute(const DevicePlan& plan, const cl::Buffer& input, std::size_t outputBytes,
                           const LaunchOptions& options) {
    const CompiledPlan compiled = compiler_.compile(plan);
    const QueuedPlan queued = enqueue(compiled, {input}, outputBytes, options);
    return {queued.output, queued.finish()};
}

double elapsedMs(const cl::Event& first, const cl::Event& last) {
    return 1e-6 * static_cast<double>(last.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                      first.getProfilingInfo<CL_PROFILING_COMMAND_START>());
}

}  // namespace tl::opencl
