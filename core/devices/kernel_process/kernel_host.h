#pragma once

#include <memory>
#include <stop_token>

#include <sys/types.h>

#include "core/devices/common/device.h"
#include "core/ops/users_kernel.h"

namespace tl::opencl {

class Channel;

struct HostedRun {
    Tensor output;
    /// All but its output.
    Execution execution;
};

/// Runs the user's kernels in a child process, so that one which crashes or never ends takes only that with
/// it. The child is kept between runs, and ends with this object or this process.
class KernelHost {
public:
    explicit KernelHost(int deviceIndex);
    /// The child runs under that command, which is a simulator with one device. Each kernel then runs only
    /// once, and what the simulator says is part of what is printed.
    explicit KernelHost(std::vector<std::string> simulator);
    KernelHost(const KernelHost&) = delete;
    KernelHost& operator=(const KernelHost&) = delete;
    ~KernelHost();

    // These throw DeviceError and Cancelled, and `run` also UserError for a wrong binding.
    KernelSignature build(const KernelProgram& program, const std::stop_token& stop);
    HostedRun run(const UsersKernel& kernel, const std::vector<Tensor>& inputs, const std::stop_token& stop);

private:
    void start();
    /// Returns the child's status.
    int end();
    /// Ends a child that crashes, hangs or is no longer wanted, and says so.
    void supervise(const std::string& timeOutText, const std::function<void()>& exchange);
    HostedRun launch(const KernelCall& call, const std::vector<Tensor>& inputs, const TensorDesc& output,
                     double seconds, const std::stop_token& stop);

    int deviceIndex_ = 0;
    std::vector<std::string> simulator_;
    pid_t child_ = 0;
    std::unique_ptr<Channel> channel_;
    /// What the child has built since the last run.
    double buildMs_ = 0;
};

}  // namespace tl::opencl
