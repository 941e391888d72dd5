#include "core/engine/job_sequence.h"

#include <cmath>
#include <map>

#include <fmt/core.h>

#include "core/devices/common/stop.h"
#include "core/engine/faults.h"
#include "core/engine/slots.h"
#include "core/ops/fusion/fault_count.h"

namespace tl {
namespace {

template <class Work>
auto namingTheSteps(const Device& device, const Job& job, const Work& work) {
    try {
        return work();
    } catch (const DeviceError& error) {
        throw DeviceError(fmt::format("{} on {}: {}", job.stage.label(), device.info().name, error.what()));
    } catch (const UserError& error) {
        throw UserError(fmt::format("{}: {}", job.stage.label(), error.what()));
    }
}

/// The jobs that were started and not yet waited for.
class Backlog {
public:
    explicit Backlog(const Device& device) : device_(&device) {}

    void add(const Job& job, std::function<Execution()> finish) {
        waiting_.push_back({&job, std::move(finish)});
        for (const Tile& input : job.inputs) {
            bytes_ += input.desc().byteCount();
        }
        bytes_ += job.output.desc().byteCount();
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

/// The tensors on the device that later jobs will read.
class LiveTensors {
public:
    LiveTensors(const std::vector<Job>& jobs, const std::set<int>& kept) {
        for (const Job& job : jobs) {
            std::ranges::for_each(job.stage.inputs, [this](int node) { ++readsLeft_[node]; });
        }
        std::ranges::for_each(kept, [this](int node) { ++readsLeft_[node]; });
        ++readsLeft_[jobs.back().stage.output()];
    }

    /// Forgets those that no other job reads.
    DeviceInputs take(const Job& job, const FetchTile& fetch) {
        DeviceInputs inputs;
        for (std::size_t i = 0; i < job.inputs.size(); ++i) {
            const int node = job.stage.inputs[i];
            const auto found = tensors_.find(node);
            const bool isAtHand =
                found != tensors_.end() && (ranges_.contains(node) || job.inputs[i].isWhole());
            inputs.push_back(isAtHand ? found->second : fetch(node, job.inputs[i]));
            if (--readsLeft_[node] == 0) {
                tensors_.erase(node);
            } else if (job.inputs[i].isWhole()) {
                tensors_[node] = inputs.back();
            }
        }
        return inputs;
    }

    /// `range` holds its finite values, and rules out most faults of its readers without a look at them.
    void addResult(int node, const SharedDeviceTensor& tensor, const Interval& range) {
        tensors_[node] = tensor;
        ranges_[node] = range;
    }

    /// Holds the finite values of all of the job's inputs.
    Interval rangeOfInputs(const Job& job) const {
        Interval all{HUGE_VAL, -HUGE_VAL};
        for (std::size_t i = 0; i < job.inputs.size(); ++i) {
            const auto found = ranges_.find(job.stage.inputs[i]);
            const Interval range =
                found != ranges_.end() ? found->second : limitsOf(job.inputs[i].whole.dtype);
            all = {std::min(all.low, range.low), std::max(all.high, range.high)};
        }
        return all;
    }

    SharedDeviceTensor find(int node) const { return tensors_.contains(node) ? tensors_.at(node) : nullptr; }

private:
    std::map<int, int> readsLeft_;
    std::map<int, SharedDeviceTensor> tensors_;
    /// Only the jobs' results have one.
    std::map<int, Interval> ranges_;
};

}  // namespace

std::vector<Execution> runInSequence(Device& device, std::vector<Job> jobs, const FetchTile& fetch,
                                     const std::set<int>& kept, bool countsFaults,
                                     const std::stop_token& stop) {
    std::vector<Execution> executions;
    Backlog backlog(device);
    LiveTensors live(jobs, kept);
    OpenConcatenations concatenations(jobs);
    for (Job& job : jobs) {
        throwIfStopped(stop);
        const Computation& computation = *job.stage.computation;
        const DeviceInputs inputs = live.take(job, fetch);
        Interval range = live.rangeOfInputs(job);
        const bool isAtRisk = countsFaults && mayHaveFaults(computation, range);
        job.countsFaults = isAtRisk && countsInKernel(computation);
        // An output that must be searched for overflows needs a buffer of its own.
        const bool isInspected = isAtRisk && !job.countsFaults;
        if (isInspected) {
            job.output.slot.reset();
        }
        StartedJob started = namingTheSteps(device, job, [&] {
            concatenations.direct(job, device);
            return device.start(job, inputs, stop);
        });
        job.destination.reset();
        backlog.add(job, std::move(started.finish));

        if (isInspected) {
            backlog.finishInto(executions);
            namingTheSteps(device, job, [&] {
                const Extent extent = device.extentOf(*started.output);
                executions.back().faults = {
                    overflowsOf(device, job, inputs, *started.output, extent.nonFinite)};
                range = {-extent.magnitude, extent.magnitude};
            });
        } else if (countsFaults) {
            range = storedRange(computation, range);
        }
        if (backlog.isFull()) {
            backlog.finishInto(executions);
        }
        live.addResult(job.stage.output(), started.output, range);
    }
    backlog.finishInto(executions);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        executions[i].output = live.find(jobs[i].stage.output());
    }
    return executions;
}

}  // namespace tl
