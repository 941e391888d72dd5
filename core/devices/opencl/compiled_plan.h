#pragma once

#include "core/devices/opencl/buffer_pool.h"
#include "core/devices/opencl/program_cache.h"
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
    /// Constants have lost their contents here.
    std::vector<KernelArgument> arguments;
    /// For each argument, its buffer if it is constants.
    std::vector<BufferPool::Lease> constants;
    /// Whether the kernel has a further parameter, for the counters of tally.cl.
    bool takesCounters = false;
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

    BufferPool::Lease upload(const KernelArgument& constants);

    cl::CommandQueue queue_;
    ProgramCache* programs_;
    BufferPool* buffers_;
    std::map<Digest, Uploaded> uploaded_;
};

}  // namespace tl::opencl
