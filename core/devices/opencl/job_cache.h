#pragma once

#include <list>

#include "core/devices/common/job.h"
#include "core/devices/opencl/compiled_plan.h"

namespace tl::opencl {

struct CompiledJob {
    /// The name of the schedule that was chosen.
    std::string schedule;
    CompiledPlan plan;
    /// For each schedule before it in the order of trying, why it was passed over.
    std::vector<std::string> passedOver;
};

/// Keeps the compiled plans of recent jobs, so that running one again costs its launches and nothing more.
class JobCache {
public:
    /// The oldest jobs go once the constants that `compiler` has uploaded pass `constantBudget` bytes.
    JobCache(const PlanCompiler& compiler, std::size_t constantBudget)
        : compiler_(&compiler), constantBudget_(constantBudget) {}

    /// Calls `compile` for a job that is not kept. The result lasts until the next call.
    const CompiledJob& get(const Job& job, const std::function<CompiledJob()>& compile);
    /// Drops the job that `get` gave last.
    void dropLatest() { entries_.pop_front(); }
    void clear() { entries_.clear(); }

private:
    /// Everything that a job's plan depends on.
    struct Key {
        Digest steps;
        std::vector<Tile> inputs;
        Tile output;
        std::optional<Schedule> schedule;
        bool countsFaults = false;

        bool operator==(const Key&) const = default;
    };

    struct Entry {
        Key key;
        CompiledJob job;
    };

    const PlanCompiler* compiler_;
    std::size_t constantBudget_;
    /// The most recently used first.
    std::list<Entry> entries_;
};

}  // namespace tl::opencl
