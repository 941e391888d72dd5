#include "core/devices/opencl/launcher.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/devices/common/stop.h"
#include "core/devices/common/stopwatch.h"

namespace tl::opencl {
namespace {

void setBuffers(const CompiledLaunch& launch, const RunBuffers& buffers) {
    cl::Kernel& kernel = launch.kernel;
    for (const auto& [place, argument] : launch.buffers) {
        switch (argument.kind) {
        case KernelArgument::Kind::Input: kernel.setArg(place, *buffers.inputs.at(argument.number)); break;
        case KernelArgument::Kind::Scratch:
            kernel.setArg(place, buffers.scratch.at(argument.number)->buffer);
            break;
        default: kernel.setArg(place, buffers.output->buffer);
        }
    }
    if (launch.counters && buffers.counters.sheet) {
        kernel.setArg(*launch.counters, buffers.counters.sheet->buffer());
        kernel.setArg(*launch.counters + 1, static_cast<cl_int>(buffers.counters.first));
    }
}

/// Some drivers, such as Mesa 22's rusticl, give every event the same made-up times.
bool probeEventTimes(const cl::Context& context, const cl::CommandQueue& queue) {
    cl_uint word = 0;
    const cl::Buffer buffer(context, CL_MEM_READ_WRITE, sizeof word);
    std::array<cl::Event, 2> events;
    for (cl::Event& event : events) {
        queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, sizeof word, &word, nullptr, &event);
        event.wait();
    }
    return events[1].getProfilingInfo<CL_PROFILING_COMMAND_END>() >
           events[0].getProfilingInfo<CL_PROFILING_COMMAND_END>();
}

/// Follows one run of a plan from its first launch to its report.
class RunInFlight {
public:
    RunInFlight(std::shared_ptr<QueueProgress> progress, CounterSheet::Counters counters,
                LaunchOptions options, bool hasEventTimes)
        : progress_(std::move(progress)),
          counters_(std::move(counters)),
          options_(std::move(options)),
          hasEventTimes_(hasEventTimes) {}
    RunInFlight(const RunInFlight&) = delete;
    RunInFlight& operator=(const RunInFlight&) = delete;
    /// Transfers have a queue of their own, and must not be handed a buffer that an abandoned run still uses.
    ~RunInFlight() {
        if (!isFinished_) {
            clFinish(queue_());
        }
    }

    /// In a program's first run, every launch is timed.
    void enqueueAll(const CompiledPlan& plan, const RunBuffers& buffers, bool isFirstRun, bool isTimed) {
        const std::size_t count = options_.repeats * plan.launches.size();
        for (std::size_t i = 0; i < count; ++i) {
            const CompiledLaunch& launch = plan.launches[i % plan.launches.size()];
            try {
                if (i < plan.launches.size()) {
                    setBuffers(launch, buffers);
                }
                if (launch.cleared) {
                    clear(buffers.scratch[*launch.cleared]->buffer, plan.scratchBytes[*launch.cleared],
                          isTimed && i == 0 && !isFirstRun);
                }
                if (launch.cutter) {
                    runInPieces(launch);
                } else {
                    // An event holds up the launch behind it, so only the two ends get one.
                    enqueue(launch, isFirstRun || (isTimed && (i == 0 || i + 1 == count)));
                }
            } catch (const cl::Error& error) {
                throw UnfitKernel(std::string(error.what()) + " failed with " + errorName(error.err()));
            }
            if (launch.then) {
                runOnHost(*launch.then, buffers, plan.scratchBytes);
            }
        }
    }

    void enqueue(const CompiledLaunch& launch, bool isTimed) {
        queue_.enqueueNDRangeKernel(launch.kernel, cl::NullRange, launch.items, launch.group, nullptr,
                                    isTimed ? &events_.emplace_back() : nullptr);
    }

    /// Waits for each piece, and times them all.
    void runInPieces(const CompiledLaunch& launch) {
        const auto itemsOf = [&](const std::array<std::int64_t, 3>& groups) {
            return cl::NDRange(groups[0] * launch.group.get()[0], groups[1] * launch.group.get()[1],
                               groups[2]);
        };
        for (std::int64_t done = 0; done < launch.cutter->totalGroups();) {
            throwIfStopped(options_.stop);
            const Piece piece = launch.cutter->pieceAfter(done);
            const Stopwatch running;
            cl::Event& event = events_.emplace_back();
            queue_.enqueueNDRangeKernel(launch.kernel, itemsOf(piece.first), itemsOf(piece.count),
                                        launch.group, nullptr, &event);
            event.wait();
            launch.cutter->learn(piece, hasEventTimes_ ? elapsedMs(event, event) : running.ms());
            done += piece.groups();
        }
    }

    void clear(const cl::Buffer& buffer, std::size_t size, bool isTimed) {
        queue_.enqueueFillBuffer(buffer, cl_uint{0}, 0, size, nullptr,
                                 isTimed ? &events_.emplace_back() : nullptr);
    }

    void runOnHost(const HostStep& step, const RunBuffers& buffers, const std::vector<std::int64_t>& sizes) {
        std::vector<std::vector<std::byte>> from;
        for (const std::size_t index : step.from) {
            from.emplace_back(sizes[index]);
            queue_.enqueueReadBuffer(buffers.scratch[index]->buffer, CL_TRUE, 0, from.back().size(),
                                     from.back().data());
        }
        const Stopwatch working;
        // The run keeps it, so that the write need not be waited for.
        std::vector<std::byte>& to = written_.emplace_back(sizes[step.to]);
        finding_ = step.work(from, to);
        queue_.enqueueWriteBuffer(buffers.scratch[step.to]->buffer, CL_FALSE, 0, to.size(), to.data());
        hostMs_ += working.ms();
    }

    /// With `mayHaveGaps`, every launch is timed, and what the driver did between them is left out.
    LaunchReport finish(bool mayHaveGaps) {
        cl::Event::waitForEvents(events_);
        isFinished_ = true;
        const double ms = mayHaveGaps ? std::transform_reduce(
                                            events_.begin(), events_.end(), hostMs_, std::plus(),
                                            [](const cl::Event& event) { return elapsedMs(event, event); })
                                      : elapsedMs(events_.front(), events_.back());
        return {.kernelMs = ms / options_.repeats, .counts = counters_.totals(), .finding = finding_};
    }

    /// For a run without events, which was plan number `number` in the queue.
    LaunchReport finishUntimed(std::int64_t number) {
        if (progress_->finishedPlans < number) {
            queue_.finish();
            progress_->finishedPlans = progress_->queuedPlans;
        }
        isFinished_ = true;
        return {.counts = counters_.totals(), .finding = finding_};
    }

private:
    std::shared_ptr<QueueProgress> progress_;
    const cl::CommandQueue& queue_ = progress_->queue;
    CounterSheet::Counters counters_;
    LaunchOptions options_;
    bool hasEventTimes_;
    std::vector<cl::Event> events_;
    std::vector<std::vector<std::byte>> written_;
    std::string finding_;
    double hostMs_ = 0;
    bool isFinished_ = false;
};

}  // namespace

Launcher::Launcher(const cl::Device& device, bool sharesHostMemory, const Options& options)
    : context_(device),
      queue_(context_, device, CL_QUEUE_PROFILING_ENABLE),
      buffers_(std::make_shared<BufferPool>(context_, device, sharesHostMemory)),
      programs_(context_, device, options.programFolder),
      compiler_(queue_, programs_, *buffers_),
      poisonsOutputs_(options.poisonsOutputs),
      hasEventTimes_(probeEventTimes(context_, queue_)) {}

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

RunBuffers Launcher::buffersFor(const CompiledPlan& plan, const InputBuffers& inputs,
                                BufferPool::Lease output, const LaunchOptions& options) {
    RunBuffers buffers{inputs, std::move(output)};
    for (const std::int64_t size : plan.scratchBytes) {
        buffers.scratch.push_back(acquireOutput(size, options.poison));
    }
    if (options.counters > 0) {
        buffers.counters = CounterSheet::reserve(openSheet_, options.counters, queue_, *buffers_);
    }
    return buffers;
}

QueuedPlan Launcher::enqueue(const CompiledPlan& plan, const InputBuffers& inputs, BufferPool::Lease output,
                             const LaunchOptions& options) {
    const RunBuffers buffers = buffersFor(plan, inputs, std::move(output), options);
    const auto run = std::make_shared<RunInFlight>(progress_, buffers.counters, options, hasEventTimes_);

    bool isFirstRun = false;
    for (const CompiledLaunch& launch : plan.launches) {
        isFirstRun = !std::exchange(launch.program->hasRun, true) || isFirstRun;
    }
    const bool hasPieces = std::ranges::any_of(
        plan.launches, [](const CompiledLaunch& launch) { return launch.cutter != nullptr; });
    if (isFirstRun || !hasEventTimes_) {
        // Such a run is timed by the clock, so earlier work must be out of its way.
        queue_.finish();
    }
    const bool isTimed = options.isTimed || isFirstRun || !hasEventTimes_;
    if (options.repeats > 1 && hasEventTimes_ && !hasPieces) {
        occupyDevice(options.repeats * plan.launches.size());
    }
    const Stopwatch running;
    run->enqueueAll(plan, buffers, isFirstRun, isTimed);
    if (!isTimed) {
        return {buffers.output,
                [run, number = ++progress_->queuedPlans] { return run->finishUntimed(number); }};
    }
    if (!hasEventTimes_) {
        LaunchReport report = run->finish(false);
        report.kernelMs = running.ms() / options.repeats;
        report.compileMs = isFirstRun ? plan.buildMs : 0;
        return {buffers.output, [report] { return report; }};
    }
    if (!isFirstRun) {
        queue_.flush();
        return {buffers.output, [run, hasPieces] { return run->finish(hasPieces); }};
    }
    // Between these launches, the driver may have been compiling.
    LaunchReport report = run->finish(true);
    report.compileMs = plan.buildMs + std::max(0.0, running.ms() - report.kernelMs * options.repeats);
    return {buffers.output, [report] { return report; }};
}

Launched Launcher::execute(const DevicePlan& plan, const cl::Buffer& input, std::size_t outputBytes,
                           const LaunchOptions& options) {
    const CompiledPlan compiled = compiler_.compile(plan);
    const QueuedPlan queued =
        enqueue(compiled, {&input}, acquireOutput(outputBytes, options.poison), options);
    return {queued.output, queued.finish()};
}

double elapsedMs(const cl::Event& first, const cl::Event& last) {
    return 1e-6 * static_cast<double>(last.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                      first.getProfilingInfo<CL_PROFILING_COMMAND_START>());
}

}  // namespace tl::opencl
