#include "core/engine/slots.h"

#include <algorithm>

#include "core/ops/computation.h"

namespace tl {

std::vector<Job> wholeJobsOf(std::span<const Stage> stages, const std::set<int>& kept,
                             const MemoryLimits& limits) {
    std::vector<Job> jobs;
    std::ranges::transform(stages, std::back_inserter(jobs), Job::whole);
    std::map<int, Job*> makers;
    std::map<int, int> reads;
    for (Job& job : jobs) {
        makers[job.stage.output()] = &job;
        std::ranges::for_each(job.stage.inputs, [&](int node) { ++reads[node]; });
    }
    const auto mayTakeSlot = [&](int node) {
        return makers.contains(node) && makers[node]->stage.computation->canWriteIntoSlot() &&
               reads[node] == 1 && !kept.contains(node);
    };

    // A concatenation takes its memory as soon as its first slot is written, so each needs room to spare.
    std::int64_t spare = limits.total - memoryNeededBy(jobs, kept).total;
    for (const Stage& stage : stages) {
        const std::int64_t bytes = stage.computation->output().byteCount();
        bool isOpened = false;
        for (std::size_t input = 0; input < stage.inputs.size() && bytes <= spare; ++input) {
            const std::optional<Slot> slot = stage.computation->slotOf(input);
            if (slot && mayTakeSlot(stage.inputs[input])) {
                makers[stage.inputs[input]]->output.slot = slot;
                isOpened = true;
            }
        }
        spare -= isOpened ? bytes : 0;
    }
    return jobs;
}

OpenConcatenations::OpenConcatenations(const std::vector<Job>& jobs) {
    for (const Job& job : jobs) {
        std::ranges::for_each(job.stage.inputs, [&](int node) { readers_[node] = &job; });
    }
}

void OpenConcatenations::direct(Job& job, Device& device) {
    if (auto own = open_.extract(job.stage.output())) {
        job.destination = std::move(own.mapped().tensor);
        job.output.filledSlots = std::move(own.mapped().filled);
    } else if (job.output.slot) {
        const Job& concatenation = *readers_.at(job.stage.output());
        Open& open = open_[concatenation.stage.output()];
        if (!open.tensor) {
            open.tensor = device.allocate(concatenation.output.whole);
        }
        job.destination = open.tensor;
        if (open.tensor) {
            open.filled.push_back(*job.output.slot);
        } else {
            job.output.slot.reset();
        }
    }
}

}  // namespace tl
