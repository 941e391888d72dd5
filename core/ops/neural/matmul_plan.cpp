#include "core/ops/neural/matmul_plan.h"

#include <cmath>

#include <fmt/core.h>

#include "core/ops/neural/warpgroups.h"

namespace tl {
namespace {

// In these two, an item is a work-item's columns and rows.
constexpr std::string_view kProductBlocks = "blocks";
constexpr std::string_view kProductTiles = "tiles";
// A group is warpgroups one above the other, of which the last loads. An item is a tile's columns and rows.
constexpr std::string_view kProductWgmma = "wgmma";
constexpr int kTileGroupSide = 16;

std::int64_t tilesOf(const Factors& factors, std::int64_t columns, std::int64_t rows) {
    return productOf(factors.stack) * divideUp(factors.a.rows, rows) * divideUp(factors.b.columns, columns);
}

std::int64_t largestCountOf(const Factors& factors) {
    return std::max({factors.a.elementCount(), factors.b.elementCount(), tilesOf(factors, 1, 1)});
}

/// Whether each run of neighbours in memory is whole, aligned vectors.
bool hasWholeVectors(const Matrices& matrices) {
    return (matrices.isTransposed ? matrices.rows : matrices.columns) % 8 == 0;
}

Schedule blockSchedule(const DeviceTraits& device) {
    // Twelve sums, two vectors of b and a value of a fill AVX2's sixteen registers.
    const int across = std::min(8, device.maxGroupSize);
    return device.isCpu
               ? Schedule{kProductBlocks, {1, 1}, {16, 6}}
               : Schedule{kProductBlocks, {across, std::min(8, device.maxGroupSize / across)}, {8, 4}};
}

std::vector<Schedule> tileSchedules(const Factors& factors, const DeviceTraits& device) {
    constexpr int kGroup = kTileGroupSide * kTileGroupSide;
    // Smaller matrices would leave most of a tile empty.
    constexpr int kSmallestSide = 32;
    if (device.isCpu || device.maxGroupSize < kGroup ||
        std::min(factors.a.rows, factors.b.columns) < kSmallestSide) {
        return {};
    }
    std::vector<Schedule> all;
    for (const std::array<int, 2> item : {std::array{8, 16}, {8, 8}, {8, 4}, {4, 4}}) {
        // Two buffers, each 16 deep.
        const std::int64_t localBytes = std::int64_t{item[0] + item[1]} * kTileGroupSide * 2 * 16 * 4;
        if (localBytes <= std::max(device.localBytes - 1024, device.tensorCoreLocalBytes)) {
            all.push_back({kProductTiles, {kGroup, 1}, item});
        }
    }
    // A work-item makes a product for each pair of a row and a column, and a load for each one.
    std::ranges::stable_sort(all, {}, [&](const Schedule& each) {
        const auto [columns, rows] = each.item;
        const std::int64_t tiles =
            tilesOf(factors, std::int64_t{kTileGroupSide} * columns, std::int64_t{kTileGroupSide} * rows);
        return divideUp(tiles, device.computeUnits) * (columns * rows + 2 * (columns + rows));
    });
    return all;
}

/// The cycles of the busiest multiprocessor, from what limits a step: the tensor cores or the L2 cache.
double wgmmaCycles(const Factors& factors, const Schedule& schedule) {
    const auto [columns, rows] = schedule.item;
    const double step = std::hypot(columns * rows / 32.0, 2.5 * (columns + rows));
    const double storing = 300 + columns * rows / 24.0;
    const double tile = static_cast<double>(divideUp(factors.a.columns, kLineHalves)) * step + storing;
    return static_cast<double>(divideUp(tilesOf(factors, columns, rows), schedule.persistentGroups)) * tile;
}

std::vector<Schedule> wgmmaProductSchedules(const Factors& factors, const DeviceTraits& device) {
    constexpr std::int64_t kMostStages = 8;
    if (!device.hasWgmma || factors.resultType != DType::F16 || !hasWholeVectors(factors.a) ||
        !hasWholeVectors(factors.b) || largestCountOf(factors) > kLargestNarrowIndex) {
        return {};
    }
    std::vector<Schedule> all;
    for (const int consumers : {2, 1}) {
        for (const int columns : {256, 192, 128, 64}) {
            const int rows = consumers * kProductHeight;
            // The results leave through a line for each row.
            const std::int64_t stages = (device.tensorCoreLocalBytes - std::int64_t{rows} * 2 * kLineHalves) /
                                        ((columns + rows) * 2 * kLineHalves + kMbarrierPairBytes);
            all.push_back({.variant = kProductWgmma,
                           .group = {kWarpgroup, consumers + 1},
                           .item = {columns, rows},
                           .inFlight = static_cast<int>(std::min(stages, kMostStages)),
                           .persistentGroups = device.computeUnits});
        }
    }
    std::ranges::stable_sort(all, {}, [&](const Schedule& each) { return wgmmaCycles(factors, each); });
    return all;
}

/// What the three kernels share: their types, and their first arguments.
Launch productLaunch(const Factors& factors, const Schedule& schedule, const ProgramSource& source,
                     std::string kernel) {
    Shape starts;
    for (std::int64_t matrix = 0; matrix < productOf(factors.stack); ++matrix) {
        starts.insert(starts.end(),
                      {factors.a.startOf(matrix, factors.stack), factors.b.startOf(matrix, factors.stack)});
    }
    return {
        .source = source.text(),
        .kernel = std::move(kernel),
        .arguments = {KernelArgument::input(), KernelArgument::input(factors.inputOfB),
                      KernelArgument::output(), source.indices(starts), KernelArgument::count(factors.a.rows),
                      KernelArgument::count(factors.b.columns), KernelArgument::count(factors.a.columns)},
        .group = schedule.group};
}

DevicePlan blockPlan(const Factors& factors, const Schedule& schedule, ProgramSource source) {
    const Matrices& a = factors.a;
    const Matrices& b = factors.b;
    source.define("VECTORS", schedule.item[0] / 8)
        .define("ROWS", schedule.item[1])
        .define("HAS_DENSE_ROWS", b.columnStep() == 1 && b.columns >= schedule.item[0] ? 1 : 0);
    Launch launch = productLaunch(factors, schedule, source.include("neural/matmul.cl"), "matmul");
    const std::int64_t blocksDown = divideUp(a.rows, schedule.item[1]) * productOf(factors.stack);
    for (const std::int64_t number : {blocksDown, a.rowStep(), a.columnStep(), b.rowStep(), b.columnStep()}) {
        launch.arguments.push_back(KernelArgument::count(number));
    }
    launch.items = {divideUp(b.columns, schedule.item[0]), blocksDown, 1};
    return {{std::move(launch)}, {}, 2 * schedule.item[0]};
}

DevicePlan tilePlan(const Factors& factors, const Schedule& schedule, ProgramSource source) {
    const auto [columns, rows] = schedule.item;
    source.define("COLUMNS", columns)
        .define("ROWS", rows)
        .define("A_ALIGNED", hasWholeVectors(factors.a) ? 1 : 0)
        .define("B_ALIGNED", hasWholeVectors(factors.b) ? 1 : 0);
    Launch launch =
        productLaunch(factors, schedule, source.include("neural/matmul_tiles.cl"), "matmul_tiles");
    launch.items[0] =
        tilesOf(factors, std::int64_t{kTileGroupSide} * columns, std::int64_t{kTileGroupSide} * rows) *
        schedule.group[0];
    return {{std::move(launch)}, {}, 2 * columns * rows};
}

DevicePlan wgmmaProductPlan(const Factors& factors, const Schedule& schedule, ProgramSource source) {
    const auto [columns, rows] = schedule.item;
    source.define("CONSUMERS", rows / kProductHeight)
        .define("STAGES", schedule.inFlight)
        .define("TRANSPOSES", fmt::format("\"{:d}, {:d}\"", factors.a.isTransposed, !factors.b.isTransposed))
        .include("neural/tensor_cores.cl");
    includeWarpgroups(source, columns);
    Launch launch =
        productLaunch(factors, schedule, source.include("neural/matmul_wgmma.cl"), "matmul_wgmma");
    const std::int64_t tiles = tilesOf(factors, columns, rows);
    launch.arguments.push_back(KernelArgument::count(tiles));
    launch.items = {std::min<std::int64_t>(tiles, schedule.persistentGroups) * kWarpgroup, schedule.group[1],
                    1};
    return {{std::move(launch)}};
}

}  // namespace

std::vector<std::vector<Schedule>> matmulSchedules(const Factors& factors, const DeviceTraits& device) {
    std::vector all{wgmmaProductSchedules(factors, device), tileSchedules(factors, device),
                    std::vector{blockSchedule(device)}};
    std::erase_if(all, [](const std::vector<Schedule>& ofKernel) { return ofKernel.empty(); });
    return all;
}

DevicePlan matmulPlan(const Factors& factors, const Schedule& schedule) {
    ProgramSource source(largestCountOf(factors));
    source.define("A", factors.a.type).define("B", factors.b.type).define("OUT", factors.resultType);
    if (schedule.variant == kProductBlocks) {
        return blockPlan(factors, schedule, source);
    }
    source.define("A_ALONG_DEPTH", factors.a.isTransposed ? 0 : 1)
        .define("B_ALONG_DEPTH", factors.b.isTransposed ? 1 : 0)
        .define("OUT_ALIGNED", factors.b.columns % 8 == 0 ? 1 : 0)
        .include("neural/matmul_common.cl");
    return schedule.variant == kProductTiles ? tilePlan(factors, schedule, source)
                                             : wgmmaProductPlan(factors, schedule, source);
}

}  // namespace tl
