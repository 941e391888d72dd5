#pragma once

#include <stop_token>

#include "core/devices/opencl/compiled_plan.h"
#include "core/devices/opencl/driver/counter_sheet.h"
#include "core/devices/opencl/opencl_device.h"

namespace tl::opencl {

inline constexpr std::byte kPoison{0xA5};

struct LaunchReport {
    double kernelMs = 0;
    double compileMs = 0;
    /// The totals of the counters, where there are any.
    std::vector<std::int64_t> counts;
    std::string finding;
};

/// A plan in the device's queue.
struct QueuedPlan {
    BufferPool::Lease output;
    /// Waits for the plan. Dropping it uncalled waits for the whole queue.
    std::function<LaunchReport()> finish;
};

struct Launched {
    BufferPool::Lease output;
    LaunchReport report;
};

struct LaunchOptions {
    /// The plan runs this many times back to back, and the time is that of one.
    int repeats = 1;
    /// Where set, scratch buffers are first filled with it, and so is the output of `execute`.
    std::optional<std::byte> poison;
    /// How many counts the plan's kernels keep, as in tally.cl.
    std::size_t counters = 0;
    /// Heard between the pieces of a launch.
    std::stop_token stop;
    /// As a Job's.
    bool isTimed = true;
};

/// Copying a handle is a call to the driver, which a network would pay for many times in each layer.
using InputBuffers = std::vector<const cl::Buffer*>;

/// The buffers that change from one run of a plan to the next.
struct RunBuffers {
    InputBuffers inputs;
    BufferPool::Lease output;
    std::vector<BufferPool::Lease> scratch;
    /// Without a sheet where nothing is counted.
    CounterSheet::Counters counters;
};

/// Lets many plans that have no events share one wait for the queue.
struct QueueProgress {
    cl::CommandQueue queue;
    std::int64_t queuedPlans = 0;
    std::int64_t finishedPlans = 0;
};

/// Owns a device's queue, buffers and programs, and carries out plans. Throws cl::Error and DeviceError.
/// The queue runs in order, so a buffer may go back to the pool as soon as its last reader is queued.
class Launcher {
public:
    Launcher(const cl::Device& device, bool sharesHostMemory, const Options& options);

    const cl::Context& context() const { return context_; }
    const cl::CommandQueue& queue() const { return queue_; }
    BufferPool& buffers() { return *buffers_; }
    ProgramCache& programs() { return programs_; }
    const ProgramCache& programs() const { return programs_; }
    PlanCompiler& compiler() { return compiler_; }

    /// Whether the driver's events tell the time. Without them, each plan is waited for and timed by the
    /// clock.
    bool hasEventTimes() const { return hasEventTimes_; }

    /// Where `poison` is set, the buffer is filled with it.
    BufferPool::Lease acquireOutput(std::size_t size, std::optional<std::byte> poison = {});
    /// Returns without waiting, unless a program has its first run or a launch is in pieces. Throws Cancelled
    /// too.
    QueuedPlan enqueue(const CompiledPlan& plan, const InputBuffers& inputs, BufferPool::Lease output,
                       const LaunchOptions& options);
    /// Compiles the plan, runs it and waits for it.
    Launched execute(const DevicePlan& plan, const cl::Buffer& input, std::size_t outputBytes,
                     const LaunchOptions& options = {});

private:
    RunBuffers buffersFor(const CompiledPlan& plan, const InputBuffers& inputs, BufferPool::Lease output,
                          const LaunchOptions& options);
    /// Keeps the device busy while the host queues `launches` more, which would otherwise set the pace of
    /// short kernels.
    void occupyDevice(std::size_t launches);

    cl::Context context_;
    cl::CommandQueue queue_;
    std::shared_ptr<BufferPool> buffers_;
    ProgramCache programs_;
    PlanCompiler compiler_;
    std::weak_ptr<CounterSheet> openSheet_;
    std::shared_ptr<QueueProgress> progress_ = std::make_shared<QueueProgress>(QueueProgress{queue_});
    bool poisonsOutputs_;
    bool hasEventTimes_;
};

/// From the start of one command to the end of another, which has finished.
double elapsedMs(const cl::Event& first, const cl::Event& last);

}  // namespace tl::opencl
