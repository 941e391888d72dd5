#include "core/devices/opencl/compiled_plan.h"

#include <utility>

#include <fmt/core.h>

#include "core/devices/common/stopwatch.h"

namespace tl::opencl {

namespace {

ProgramCache::Entry& programFor(const Launch& launch, ProgramCache& programs) {
    try {
        return programs.get(launch.source, launch.kernel, launch.dividesExactly);
    } catch (const DeviceError& error) {
        throw UnfitKernel(error.what());
    }
}

/// Mesa 22 gives every kernel the width of a sub-group as its limit, and runs the device's largest groups.
std::size_t largestGroupOf(const cl::Kernel& kernel, const cl::Device& device) {
    const std::size_t reported = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device);
    const bool isUnderstated =
        cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>() == "rusticl" &&
        device.getInfo<CL_DRIVER_VERSION>().starts_with("22.");
    return isUnderstated ? device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>() : reported;
}

/// Some drivers do not refuse a launch past these limits, but crash in it.
void requireFit(const Launch& launch, const cl::Kernel& kernel, const cl::Device& device) {
    // NVIDIA's driver reports less than it allows, and does refuse what it cannot launch.
    constexpr cl_uint kNvidia = 0x10DE;
    if (device.getInfo<CL_DEVICE_VENDOR_ID>() == kNvidia) {
        return;
    }
    const std::size_t most = largestGroupOf(kernel, device);
    if (const int items = launch.group[0] * launch.group[1]; std::cmp_greater(items, most)) {
        throw UnfitKernel(
            fmt::format("{} needs groups of {}, and its limit is {}", launch.kernel, items, most));
    }
    // The kernel's own figure may include the arguments of its last launch, so the two are not added.
    std::uint64_t bytes = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device);
    for (const KernelArgument& argument : launch.arguments) {
        bytes = std::max<std::uint64_t>(
            bytes, argument.kind == KernelArgument::Kind::LocalMemory ? argument.number : 0);
    }
    if (const std::uint64_t limit = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(); bytes > limit) {
        throw UnfitKernel(fmt::format("{} needs {} bytes of local memory, and the limit is {}", launch.kernel,
                                      bytes, limit));
    }
}

}  // namespace

CompiledPlan PlanCompiler::compile(const DevicePlan& plan) {
    std::erase_if(uploaded_, [](const auto& entry) { return entry.second.storage.expired(); });
    CompiledPlan compiled{.scratchBytes = plan.scratchBytes};
    for (const Launch& launch : plan.launches) {
        const Stopwatch building;
        ProgramCache::Entry& program = programFor(launch, *programs_);
        requireFit(launch, program.kernel, queue_.getInfo<CL_QUEUE_DEVICE>());
        compiled.buildMs += building.ms();

        const auto [across, down] = launch.group;
        CompiledLaunch& added = compiled.launches.emplace_back(
            CompiledLaunch{.program = &program,
                           .kernel = cl::Kernel(program.program, launch.kernel.c_str()),
                           .items = cl::NDRange(roundUp(launch.items[0], across),
                                                roundUp(launch.items[1], down), launch.items[2]),
                           .group = cl::NDRange(across, down, 1),
                           .cleared = launch.cleared,
                           .then = launch.then});
        bind(added, launch.arguments);
    }
    return compiled;
}

void PlanCompiler::bind(CompiledLaunch& launch, const std::vector<KernelArgument>& arguments) {
    const auto count = static_cast<cl_uint>(arguments.size());
    for (cl_uint i = 0; i < count; ++i) {
        const KernelArgument& argument = arguments[i];
        if (argument.kind == KernelArgument::Kind::Constants) {
            launch.constants.push_back(upload(argument));
        }
        try {
            switch (argument.kind) {
            case KernelArgument::Kind::Constants:
                launch.kernel.setArg(i, launch.constants.back()->buffer);
                break;
            case KernelArgument::Kind::LocalMemory:
                launch.kernel.setArg(i, cl::Local(argument.number));
                break;
            case KernelArgument::Kind::Immediate:
                launch.kernel.setArg(i, argument.bytes.size(), argument.bytes.data());
                break;
            default: launch.buffers.emplace_back(i, argument);
            }
        } catch (const cl::Error& error) {
            throw UnfitKernel(std::string(error.what()) + " failed with " + errorName(error.err()));
        }
    }
    launch.counters =
        launch.kernel.getInfo<CL_KERNEL_NUM_ARGS>() > count ? std::optional(count) : std::nullopt;
}

BufferPool::Lease PlanCompiler::upload(const KernelArgument& constants) {
    Uploaded& known = uploaded_[constants.pack ? constants.key : Digest().then(constants.bytes)];
    if (BufferPool::Lease storage = known.storage.lock()) {
        return storage;
    }
    const std::vector<std::byte> packed = constants.pack ? constants.pack() : std::vector<std::byte>();
    const std::vector<std::byte>& bytes = constants.pack ? packed : constants.bytes;
    BufferPool::Lease storage = buffers_->acquire(bytes.size());
    queue_.enqueueWriteBuffer(storage->buffer, CL_TRUE, 0, bytes.size(), bytes.data());
    known = {storage, bytes.size()};
    return storage;
}

std::size_t PlanCompiler::constantBytes() const {
    std::size_t total = 0;
    for (const auto& [key, uploaded] : uploaded_) {
        total += uploaded.storage.expired() ? 0 : uploaded.size;
    }
    return total;
}

}  // namespace tl::opencl
