// How layers write straight into a concatenation, which then has less to copy or nothing.
#pragma once

#include <map>

#include "core/devices/common/device.h"
#include "core/engine/tiling.h"

namespace tl {

/// A job for each stage's whole output. One that only a concatenation reads gets its slot there, unless it is
/// `kept` or memory is short.
std::vector<Job> wholeJobsOf(std::span<const Stage> stages, const std::set<int>& kept,
                             const MemoryLimits& limits);

/// The concatenations of one run that are partly written.
class OpenConcatenations {
public:
    /// `jobs` must outlive it.
    explicit OpenConcatenations(const std::vector<Job>& jobs);

    /// Gives the next job its destination, if it has a slot or is a concatenation that has been written into.
    /// It takes the slot away where the device cannot write into one.
    void direct(Job& job, Device& device);

private:
    struct Open {
        SharedDeviceTensor tensor;
        std::vector<Slot> filled;
    };

    /// For each node, the last job that reads it.
    std::map<int, const Job*> readers_;
    /// By their nodes.
    std::map<int, Open> open_;
};

}  // namespace tl
