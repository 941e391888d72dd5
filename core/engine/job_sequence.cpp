#include "core/engine/job_sequence.h"

#include <fmt/core.h>

#include "core/devices/common/stop.h"
#include "core/engine/engine.h"
#include "core/engine/faults.h"
#include "core/ops/fusion/fault_count.h"

namespace tl {
namespace {

template <class Work>
auto namingTheSteps(const Device& device, const Job& job, Work work) {
    try {
        return work();
    } catch (const DeviceError& error) {
        throw DeviceError(fmt::format("{} on {}: {}", job.stage.label(), device.info().name, error.what()));
    }
}

/// The jobs that were started and not yet waited for.
class Backlog {
public:
    explicit Backlog(const Device& device) : device_(&device) {}

    void add(const Job& job, std::function<Execution()> finish) {
        waiting_.push_back({&job, std::move(finish)});
        bytes_ += job.input.desc().byteCount() + job.output.desc().byteCount();
        flops_ += job.stage.computation->flops();
    }

    /// Queued work cannot be cancelled, and its buffers cannot be freed, so there is a limit to it.
    bool isFull() const {
        const bool isGpu = device_->info().type == DeviceType::Gpu;
        const std::int64_t mostBytes = std::int64_t{isGpu ? 4096 : 64} << 20;
        return bytes_ > std::min(mostBytes, memoryLimitsOf(device_->info()).total / 8) ||
               flops_ > (isGpu ? 1e12 : 2e9);
    }

    void finishInto(std::vector<Execution>& executions) {
        for (const auto& [job, finish] : waiting_) {
            executions.push_back(namingTheSteps(*device_, *job, finish));
        }
        *this = Backlog(*device_);
    }

private:
    struct Waiting {
        const Job* job;
        std::function<Execution()> finish;
    };

    const Device* device_;
    std::vector<Waiting> waiting_;
    std::int64_t bytes_ = 0;
    double flops_ = 0;
};

}  // namespace

std::vector<Execution> runInSequence(Device& device, std::vector<Job> jobs, SharedDeviceTensor input,
                                     bool countsFaults, const std::stop_token& stop) {
    std::vector<Execution> executions;
    Backlog backlog(device);
    SharedDeviceTensor current = std::move(input);
    // This holds the finite values of `current`, and rules out most faults without a look at them.
    Interval range = limitsOf(current->desc().dtype);
    for (Job& job : jobs) {
        throwIfStopped(stop);
        const Computation& computation = *job.stage.computation;
        const bool isAtRisk = countsFaults && mayHaveFaults(computation, range);
        job.countsFaults = isAtRisk && countsInKernel(computation);
        StartedJob started = namingTheSteps(device, job, [&] { return device.start(job, *current, stop); });
        backlog.add(job, std::move(started.finish));

        if (isAtRisk && !job.countsFaults) {
            backlog.finishInto(executions);
            namingTheSteps(device, job, [&] {
                const Extent extent = device.extentOf(*started.output);
                executions.back().faults = {
                    overflowsOf(device, job, *current, *started.output, extent.nonFinite)};
                range = {-extent.magnitude, extent.magnitude};
            });
        } else if (countsFaults) {
            range = storedRange(computation, range);
        }
        if (backlog.isFull()) {
            backlog.finishInto(executions);
        }
        current = std::move(started.output);
    }
    backlog.finishInto(executions);
    executions.back().output = std::move(current);
    return executions;
}

}  // namespace tl
