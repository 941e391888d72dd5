#include "core/engine/tiling.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>

#include <fmt/core.h>

#include "core/ops/computation.h"

namespace tl {
namespace {

bool fits(const MemoryLimits& need, const MemoryLimits& limits) {
    return need.total <= limits.total && need.largestBuffer <= limits.largestBuffer;
}

bool canMake(const Computation& computation, const Tile& tile) {
    if (tile.isWhole()) {
        return true;
    }
    return tile.furtherRows.empty() && tile.region.size.c == tile.whole.size.c &&
           computation.splitting() >= (tile.hasWholeRows() ? Splitting::Bands : Splitting::Boxes);
}

/// The axis along which a tile that does not fit is halved next.
std::optional<Axis> axisToHalve(const Dims& size, Splitting splitting) {
    // Rows go first, since a step such as space_to_batch makes all its images from the same ones.
    constexpr std::int64_t kThinBand = 32;
    if (splitting == Splitting::None) {
        return std::nullopt;
    }
    if (size.h > kThinBand || (size.n == 1 && size.h > 1)) {
        return Axis::H;
    }
    if (size.n > 1) {
        return Axis::N;
    }
    return splitting == Splitting::Boxes && size.w > 1 ? std::optional(Axis::W) : std::nullopt;
}

std::optional<Axis> axisPastLimit(const Dims& size, const TileLimit& most, Splitting splitting) {
    const Dims limit{most.images, 0, most.rows, splitting == Splitting::Boxes ? most.columns : 0};
    const auto* found = std::ranges::find_if(kAllAxes, [&](Axis axis) {
        return splitting != Splitting::None && limit[axis] > 0 && size[axis] > limit[axis];
    });
    return found != kAllAxes.end() ? std::optional(*found) : std::nullopt;
}

/// The first half is the larger one.
std::array<Region, 2> halvesOf(const Region& region, Axis axis) {
    std::array halves{region, region};
    halves[0].size[axis] = (region.size[axis] + 1) / 2;
    halves[1].origin[axis] += halves[0].size[axis];
    halves[1].size[axis] -= halves[0].size[axis];
    return halves;
}

/// Adds the tiles that cover `region`. Returns one that cannot be made to fit, if there is one.
std::optional<Region> cover(std::span<const Stage> tree, const Region& region, const MemoryLimits& limits,
                            const TileLimit& most, std::vector<Region>& tiles) {
    const Splitting splitting = tree.back().computation->splitting();
    std::optional<Axis> axis = axisPastLimit(region.size, most, splitting);
    if (!axis) {
        const std::optional<std::vector<Job>> jobs = jobsFor(tree, region);
        if (jobs && fits(memoryNeededBy(*jobs, {}), limits)) {
            tiles.push_back(region);
            return std::nullopt;
        }
        axis = jobs ? axisToHalve(region.size, splitting) : std::nullopt;
    }
    if (!axis) {
        return region;
    }
    for (const Region& half : halvesOf(region, *axis)) {
        if (const std::optional<Region> stuck = cover(tree, half, limits, most, tiles)) {
            return stuck;
        }
    }
    return std::nullopt;
}

}  // namespace

MemoryLimits memoryLimitsOf(const DeviceInfo& device) {
    constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();
    if (!device.isOpenCl()) {
        return {kUnlimited, kUnlimited};
    }
    // The rest is for idle buffers, constants and other programs.
    return {std::min(device.memoryCap.value_or(kUnlimited), device.memoryBytes / 4 * 3),
            device.largestBufferBytes};
}

MemoryLimits memoryNeededBy(const std::vector<Job>& jobs, const std::set<int>& kept) {
    std::map<int, std::size_t> lastReaders;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        std::ranges::for_each(jobs[i].stage.inputs, [&](int node) { lastReaders[node] = i; });
    }
    MemoryLimits need;
    // As in runInSequence: a result or a whole input stays for later jobs, and a tile of an input does not.
    std::map<int, std::int64_t> held;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        const Job& job = jobs[i];
        const Tile& first = job.inputs.front();
        std::vector<std::int64_t> buffers{
            job.stage.computation->scratchBytes({first.region.origin, first.desc().size}, job.output.region)};
        for (std::size_t k = 0; k < job.inputs.size(); ++k) {
            const std::int64_t bytes = job.inputs[k].desc().byteCount();
            const int node = job.stage.inputs[k];
            const bool isResult = std::ranges::any_of(
                std::span(jobs).first(i), [=](const Job& each) { return each.stage.output() == node; });
            if (job.inputs[k].isWhole() || isResult) {
                held[node] = bytes;
            } else {
                buffers.push_back(bytes);
            }
        }
        held[job.stage.output()] = job.output.desc().byteCount();
        std::ranges::copy(std::views::values(held), std::back_inserter(buffers));
        need = {std::max(need.total, std::reduce(buffers.begin(), buffers.end())),
                std::max(need.largestBuffer, std::ranges::max(buffers))};
        std::erase_if(held, [&](const auto& entry) {
            return lastReaders[entry.first] <= i && !kept.contains(entry.first);
        });
    }
    return need;
}

bool fitsWhole(std::span<const Stage> stages, const std::set<int>& kept, const MemoryLimits& limits) {
    std::vector<Job> jobs;
    std::ranges::transform(stages, std::back_inserter(jobs), Job::whole);
    return fits(memoryNeededBy(jobs, kept), limits);
}

bool isTree(std::span<const Stage> stages, const std::set<int>& kept) {
    std::map<int, int> reads;
    for (const Stage& stage : stages) {
        std::ranges::for_each(stage.inputs, [&](int node) { ++reads[node]; });
    }
    return std::ranges::all_of(stages.first(stages.size() - 1), [&](const Stage& stage) {
        return reads[stage.output()] == 1 && !kept.contains(stage.output());
    });
}

std::optional<std::vector<Job>> jobsFor(std::span<const Stage> tree, const Region& region) {
    std::map<int, Tile> wanted{{tree.back().output(), {tree.back().computation->output(), region}}};
    std::vector<Job> jobs(tree.size());
    for (std::size_t i = tree.size(); i-- > 0;) {
        const Tile& tile = wanted.at(tree[i].output());
        if (!canMake(*tree[i].computation, tile)) {
            return std::nullopt;
        }
        jobs[i] = Job::of(tree[i], tile.region);
        for (std::size_t k = 0; k < tree[i].inputs.size(); ++k) {
            wanted[tree[i].inputs[k]] = jobs[i].inputs[k];
        }
    }
    return jobs;
}

std::optional<std::vector<Region>> tilesOf(std::span<const Stage> tree, const MemoryLimits& limits,
                                           const TileLimit& most) {
    std::vector<Region> tiles;
    const bool isStuck =
        cover(tree, tree.back().computation->output().whole(), limits, most, tiles).has_value();
    return isStuck ? std::nullopt : std::optional(tiles);
}

std::string whyNoTile(const Stage& stage, const MemoryLimits& limits) {
    std::vector<Region> tiles;
    const Region smallest =
        cover({&stage, 1}, stage.computation->output().whole(), limits, {}, tiles).value();
    const MemoryLimits need = memoryNeededBy({Job::of(stage, smallest)}, {});
    const bool isOneBuffer = need.largestBuffer > limits.largestBuffer;
    const auto mebibytes = [](std::int64_t bytes) { return static_cast<double>(bytes) / 0x1p20; };
    return fmt::format("{} cannot be split further: it needs {:.1f} MiB {}, and the limit is {:.1f} MiB",
                       stage.label(), mebibytes(isOneBuffer ? need.largestBuffer : need.total),
                       isOneBuffer ? "in one buffer" : "on the device",
                       mebibytes(isOneBuffer ? limits.largestBuffer : limits.total));
}

}  // namespace tl
