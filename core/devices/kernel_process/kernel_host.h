#pragma once

#include <memory>
#include <stop_token>

#include <sys/types.h>

#include "core/ops/device_plan.h"
#include "core/tensor/tensor.h"

namespace tl::opencl {

class Channel;

struct HostedRun {
    Tensor output;
    double kernelMs = 0;
    double compileMs = 0;
    /// Elements that the kernel never wrote. They are 0 in the output.
    std::int64_t unwritten = 0;
};

/// Runs the user's kernels in a child process, so that one which crashes or never ends takes only that with
/// it. The child is kept between runs, and ends with this object or this process.
class KernelHost {
public:
    explicit KernelHost(int deviceIndex);
    KernelHost(const KernelHost&) = delete;
    KernelHost& operator=(const KernelHost&) = delete;
    ~KernelHost();

    /// Throws DeviceError and Cancelled.
    HostedRun run(const Launch& launch, const Tensor& input, const TensorDesc& output, double timeLimit,
                  const std::stop_token& stop);

private:
    void start();
    /// Returns the child's status.
    int end();
    HostedRun exchange(const Launch& launch, const Tensor& input, const TensorDesc& output, double timeLimit,
                       const std::stop_token& stop);

    int deviceIndex_;
    pid_t child_ = 0;
    std::unique_ptr<Channel> channel_;
};

}  // namespace tl::opencl
