#include "core/devices/opencl/compiled_plan.h"

#include "core/devices/common/stopwatch.h"

namespace tl::opencl {

CompiledPlan PlanCompiler::compile(const DevicePlan& plan) {
    std::erase_if(uploaded_, [](const auto& entry) { return entry.second.storage.expired(); });
    CompiledPlan compiled{.scratchBytes = plan.scratchBytes};
    for (const Launch& launch : plan.launches) {
        const Stopwatch building;
        ProgramCache::Entry& program = programs_->get(launch.source, launch.kernel, launch.dividesExactly);
        compiled.buildMs += building.ms();

        const auto [across, down] = launch.group;
        CompiledLaunch& added = compiled.launches.emplace_back(CompiledLaunch{
            .program = &program,
            .takesCounters = program.kernel.getInfo<CL_KERNEL_NUM_ARGS>() > launch.arguments.size(),
            .items = cl::NDRange(roundUp(launch.items[0], across), roundUp(launch.items[1], down),
                                 launch.items[2]),
            .group = cl::NDRange(across, down, 1)});
        for (const KernelArgument& argument : launch.arguments) {
            const bool isConstants = argument.kind == KernelArgument::Kind::Constants;
            added.arguments.push_back(isConstants ? KernelArgument{argument.kind} : argument);
            added.constants.push_back(isConstants ? upload(argument) : nullptr);
        }
    }
    return compiled;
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
