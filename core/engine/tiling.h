// How stages share a device's memory: whole where they fit, and else a tile at a time.
#pragma once

#include <set>
#include <span>

#include "core/devices/common/device_info.h"
#include "core/devices/common/job.h"

namespace tl {

struct MemoryLimits {
    /// What a run may hold at once.
    std::int64_t total = 0;
    std::int64_t largestBuffer = 0;
};

MemoryLimits memoryLimitsOf(const DeviceInfo& device);

/// The most images, rows and columns in one tile of an output, where its step can make such tiles. 0 stands
/// for as many as fit.
struct TileLimit {
    std::int64_t images = 0;
    std::int64_t rows = 0;
    std::int64_t columns = 0;

    bool isSet() const { return images > 0 || rows > 0 || columns > 0; }
};

/// The most that the jobs hold at once, when each result but the `kept` ones is freed after its last reader.
MemoryLimits memoryNeededBy(const std::vector<Job>& jobs, const std::set<int>& kept);
bool fitsWhole(std::span<const Stage> stages, const std::set<int>& kept, const MemoryLimits& limits);

/// Whether each stage but the last is read exactly once, by one of the others, and is not `kept`. Only such
/// stages can share their tiles: any other result must be whole before it is read.
bool isTree(std::span<const Stage> stages, const std::set<int>& kept);

/// The jobs that make one region of the last output of a tree. Nothing where one of its stages cannot make
/// the tile that another asks of it.
std::optional<std::vector<Job>> jobsFor(std::span<const Stage> tree, const Region& region);

/// Boxes that cover the last output of a tree, each halved until its jobs fit. Nothing where one never does.
std::optional<std::vector<Region>> tilesOf(std::span<const Stage> tree, const MemoryLimits& limits,
                                           const TileLimit& most = {});

/// The step, what its smallest tile needs and the limit, for a stage that has no tiles.
std::string whyNoTile(const Stage& stage, const MemoryLimits& limits);

}  // namespace tl
