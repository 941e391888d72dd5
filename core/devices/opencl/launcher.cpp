#include "core/devices/opencl/launcher.h"

#include <numeric>
#include <utility>

#include "core/devices/common/stopwatch.h"

namespace tl::opencl {
namespace {

/// A launch with its kernel built and a buffer for each argument that is one.
struct BoundLaunch {
    const Launch* launch;
    cl::Kernel kernel;
    std::vector<cl::Buffer> buffers;

    void setArguments() {
        for (cl_uint i = 0; i < buffers.size(); ++i) {
            if (buffers[i]() != nullptr) {
                kernel.setArg(i, buffers[i]);
            } else if (const KernelArgument& argument = launch->arguments[i];
                       argument.kind == KernelArgument::Kind::LocalMemory) {
                kernel.setArg(i, cl::Local(argument.number));
            } else {
                kernel.setArg(i, argument.bytes.size(), argument.bytes.data());
            }
        }
    }

    void enqueue(const cl::CommandQueue& queue, cl::Event* event) const {
        const auto [across, down] = launch->group;
        queue.enqueueNDRangeKernel(
            kernel, cl::NullRange,
            cl::NDRange(roundUp(launch->items[0], across), roundUp(launch->items[1], down), launch->items[2]),
            cl::NDRange(across, down, 1), nullptr, event);
    }
};

}  // namespace

Launcher::Launcher(const cl::Device& device, bool sharesHostMemory, const Options& options)
    : context_(device),
      queue_(context_, device, CL_QUEUE_PROFILING_ENABLE),
      buffers_(std::make_shared<BufferPool>(context_, device, sharesHostMemory)),
      programs_(context_, device, options.programFolder),
      poisonsOutputs_(options.poisonsOutputs) {}

BufferPool::Lease Launcher::acquireOutput(std::size_t size, std::optional<std::byte> poison) {
    BufferPool::Lease lease = buffers_->acquire(size);
    if (poisonsOutputs_ || poison) {
        queue_.enqueueFillBuffer(lease->buffer, static_cast<cl_uchar>(poison.value_or(kPoison)), 0, size);
    }
    return lease;
}

BufferPool::Lease Launcher::occupyDevice(std::size_t launches) {
    // About 25 µs on a fast GPU. A slow host takes half of that for a launch.
    constexpr cl_int kRoundsPerLaunch = 10000;
    static const std::string source = ProgramSource(1).include("common/occupy.cl").text();
    BufferPool::Lease result = buffers_->acquire(sizeof(cl_uint));
    cl::Kernel kernel = programs_.get(source, "occupy").kernel;
    kernel.setArg(0, result->buffer);
    kernel.setArg(1, static_cast<cl_int>(launches) * kRoundsPerLaunch);
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1), cl::NDRange(1));
    queue_.flush();
    return result;
}

Launched Launcher::execute(const DevicePlan& plan, const cl::Buffer& input, std::size_t outputBytes,
                           const LaunchOptions& options) {
    const auto [repeats, poison, counterCount] = options;
    Launched result{acquireOutput(outputBytes, poison)};
    // The scratch buffers by their index, and then the constants.
    std::vector<BufferPool::Lease> leases;
    leases.reserve(plan.scratchBytes.size());
    for (const std::int64_t size : plan.scratchBytes) {
        leases.push_back(acquireOutput(size, poison));
    }
    const auto bufferFor = [&](const KernelArgument& argument) -> cl::Buffer {
        switch (argument.kind) {
        case KernelArgument::Kind::Input: return input;
        case KernelArgument::Kind::Output: return result.output->buffer;
        case KernelArgument::Kind::Scratch: return leases.at(argument.number)->buffer;
        case KernelArgument::Kind::Constants:
            leases.push_back(buffers_->acquire(argument.bytes.size()));
            queue_.enqueueWriteBuffer(leases.back()->buffer, CL_TRUE, 0, argument.bytes.size(),
                                      argument.bytes.data());
            return leases.back()->buffer;
        default: return {};
        }
    };

    const std::size_t counterBytes = counterCount * kCounterCopies * sizeof(cl_uint);
    const BufferPool::Lease counters = counterCount > 0 ? buffers_->acquire(counterBytes) : nullptr;
    if (counters) {
        queue_.enqueueFillBuffer(counters->buffer, cl_uint{0}, 0, counterBytes);
    }

    std::vector<BoundLaunch> launches;
    bool isFirstRun = false;
    double buildMs = 0;
    for (const Launch& launch : plan.launches) {
        const Stopwatch building;
        ProgramCache::Entry& entry = programs_.get(launch.source, launch.kernel);
        buildMs += building.ms();
        isFirstRun = !std::exchange(entry.hasRun, true) || isFirstRun;
        launches.push_back({&launch, entry.kernel});
        std::ranges::transform(launch.arguments, std::back_inserter(launches.back().buffers), bufferFor);
        if (counters && entry.kernel.getInfo<CL_KERNEL_NUM_ARGS>() > launch.arguments.size()) {
            launches.back().buffers.push_back(counters->buffer);
        }
    }

    const std::size_t count = repeats * launches.size();
    if (repeats > 1) {
        leases.push_back(occupyDevice(count));
    }
    const Stopwatch running;
    std::vector<cl::Event> events;
    for (std::size_t i = 0; i < count; ++i) {
        BoundLaunch& launch = launches[i % launches.size()];
        // Two launches may share a kernel.
        if (i == 0 || launches.size() > 1) {
            launch.setArguments();
        }
        // An event holds up the launch behind it, so only the two ends get one.
        const bool isTimed = isFirstRun || i == 0 || i + 1 == count;
        launch.enqueue(queue_, isTimed ? &events.emplace_back() : nullptr);
    }
    cl::Event::waitForEvents(events);

    if (isFirstRun) {
        // Between these launches, the driver may have been compiling.
        result.kernelMs =
            std::transform_reduce(events.begin(), events.end(), 0.0, std::plus(),
                                  [](const cl::Event& event) { return elapsedMs(event, event); });
        result.compileMs = buildMs + std::max(0.0, running.ms() - result.kernelMs);
    } else {
        result.kernelMs = elapsedMs(events.front(), events.back());
    }
    result.kernelMs /= repeats;
    if (counters) {
        result.counts = readCounts(counters->buffer, counterCount);
    }
    return result;
}

std::vector<std::int64_t> Launcher::readCounts(const cl::Buffer& counters, std::size_t count) {
    std::vector<cl_uint> copies(count * kCounterCopies);
    queue_.enqueueReadBuffer(counters, CL_TRUE, 0, copies.size() * sizeof(cl_uint), copies.data());
    std::vector<std::int64_t> totals(count);
    for (std::size_t i = 0; i < copies.size(); ++i) {
        totals[i % count] += copies[i];
    }
    return totals;
}

double elapsedMs(const cl::Event& first, const cl::Event& last) {
    return 1e-6 * static_cast<double>(last.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                      first.getProfilingInfo<CL_PROFILING_COMMAND_START>());
}

}  // namespace tl::opencl
