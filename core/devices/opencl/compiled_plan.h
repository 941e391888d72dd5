#pragma once

#include "core/devices/opencl/driver/buffer_pool.h"
#include "core/devices/opencl/driver/program_cache.h"
#include "core/devices/scheduling/pieces.h"
#include "core/ops/device_plan.h"

namespace tl::opencl {

/// A kernel that the device cannot build, fit or launch. Another schedule of the step may still work.
class UnfitKernel : public DeviceError {
public:
    using DeviceError::DeviceError;
};

/// A launch whose program is built and whose constants are on the device.
struct CompiledLaunch {
    ProgramCache::Entry* program = nullptr;
    /// The launch's own, with all arguments set that are the same in every run.
    mutable cl::Kernel kernel;
    /// The others, by their place: inputs, the output and scratch buffers.
    std::vector<std::pair<cl_uint, KernelArgument>> buffers;
    std::vector<BufferPool::Lease> constants;
    /// The place of the counters of tally.cl, where the kernel has them.
    std::optional<cl_uint> counters;
    cl::NDRange items;
    cl::NDRange group;
    std::optional<std::size_t> cleared;
    std::optional<HostStep> then;
    /// Set where the launch is cut into pieces. It learns from each run.
    std::shared_ptr<PieceCutter> cutter;
};

/// A DevicePlan that needs only its inputs and an output to be launched, as often as wanted.
struct CompiledPlan {
    std::vector<CompiledLaunch> launches;
    std::vector<std::int64_t> scratchBytes;
    /// What building or loading its programs took.
    double buildMs = 0;
};

/// Compiles plans. Those that are alive at the same time share one upload of equal constants.
class PlanCompiler {
public:
    PlanCompiler(cl::CommandQueue queue, ProgramCache& programs, BufferPool& buffers)
        : queue_(std::move(queue)), programs_(&programs), buffers_(&buffers) {}

    /// Throws cl::Error, and UnfitKernel.
    CompiledPlan compile(const DevicePlan& plan);
    /// The device memory that the constants of living plans take.
    std::size_t constantBytes() const;

private:
    struct Uploaded {
        std::weak_ptr<const Storage> storage;
        std::size_t size = 0;
    };

    void bind(CompiledLaunch& launch, const std::vector<KernelArgument>& arguments);
    BufferPool::Lease upload(const KernelArgument& constants);

    cl::CommandQueue queue_;
    ProgramCache* programs_;
    BufferPool* buffers_;
    std::map<Digest, Uploaded> uploaded_;
};

}  // namespace tl::opencl
