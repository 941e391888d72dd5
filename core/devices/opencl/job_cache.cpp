#include "core/devices/opencl/job_cache.h"

namespace tl::opencl {

const CompiledJob& JobCache::get(const Job& job, const std::function<CompiledJob()>& compile) {
    // This leaves room for the steps of a large model.
    constexpr std::size_t kMostJobs = 4096;
    const Key key{job.stage.digest(), job.inputs, job.output, job.schedule, job.countsFaults};
    if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
        entries_.splice(entries_.begin(), entries_, found);
        return entries_.front().job;
    }
    entries_.push_front({key, compile()});
    while (entries_.size() > kMostJobs ||
           (entries_.size() > 1 && compiler_->constantBytes() > constantBudget_)) {
        entries_.pop_back();
    }
    return entries_.front().job;
}

}  // namespace tl::opencl
