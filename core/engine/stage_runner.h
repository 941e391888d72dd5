#pragma once

#include <map>

#include "core/devices/common/device.h"
#include "core/engine/tiling.h"

namespace tl {

struct StageTime {
    /// The numbers of its steps.
    std::vector<int> steps;
    double kernelMs = 0;
    std::string schedule;
    std::string fallback;
    std::string warning;
    /// For each of its steps, where they were counted.
    std::vector<FaultCounts> faults;
    /// Of its first tile.
    std::string finding;
    std::string printed;
};

struct RunTimes {
    double uploadMs = 0;
    double compileMs = 0;
    double downloadMs = 0;
    std::vector<StageTime> stages;
    std::int64_t tiles = 1;
};

/// Tensors in host memory, by their nodes.
using HostValues = std::map<int, Tensor>;

/// Runs stages from the host's memory to the host's memory. As many as possible run together, whole or on the
/// same tiles, and only what passes from one such group to the next comes back in between.
class StageRunner {
public:
    struct Options {
        TileLimit tileLimit;
        bool countsFaults = false;
        /// Nodes that the device already has whole.
        std::map<int, SharedDeviceTensor> uploaded;
    };

    /// `values` has the nodes that the stages read and do not make.
    StageRunner(Device& device, HostValues values, Options options, std::stop_token stop);

    /// Returns the `wanted` nodes. Throws UserError, DeviceError and Cancelled.
    HostValues run(std::span<const Stage> stages, const std::set<int>& wanted);
    /// With an entry for each stage that has run.
    const RunTimes& times() const { return times_; }

private:
    /// Runs as many of the stages as can run together, and returns their count.
    std::size_t runGroup(std::span<const Stage> stages, const std::set<int>& wanted);
    void runWhole(std::span<const Stage> stages, const std::set<int>& kept);
    void runInTiles(std::span<const Stage> tree, const std::vector<Region>& tiles);
    void runInPasses(const Stage& stage);
    /// Adds to the times of the last stages that were started.
    std::vector<Execution> runJobs(std::vector<Job> jobs, const std::set<int>& kept);
    Tensor download(const DeviceTensor& tensor);
    void startTiming(std::span<const Stage> stages);

    Device* device_;
    MemoryLimits limits_;
    HostValues values_;
    Options options_;
    std::stop_token stop_;
    RunTimes times_;
};

}  // namespace tl
