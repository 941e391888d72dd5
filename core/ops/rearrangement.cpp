#include "core/ops/rearrangement.h"

#include <cmath>
#include <map>

#include <fmt/core.h>

#include "core/ops/device_plan.h"
#include "core/ops/support/regions.h"
#include "core/ops/tile_reader.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

// As in rearrange.cl.
constexpr std::int64_t kOutside = -1;
constexpr std::int64_t kRowStep = 8;

struct Strip {
    std::int64_t firstRow;
    std::int64_t rowCount;
    std::int64_t firstColumn;
};

/// A tile's memory as planes of rows, with the source offset of each row and each column.
class Tables {
public:
    Tables(const Rearrangement& step, const Tile& in, const Tile& out, int rowsPerStrip)
        : step_(&step), in_(in), desc_(out.desc()), length_(desc_.strides().h) {
        std::multimap<std::int64_t, Strip> bySource;
        for (std::int64_t first = 0; first < desc_.elementCount(); first += length_ * desc_.size.h) {
            const std::int64_t firstRow = std::ssize(rows_);
            const std::int64_t firstColumn = addPlane(out.region.origin + desc_.positionOf(first));
            for (std::int64_t y = 0; y < desc_.size.h;
                 y += y % kRowStep == kRowStep - 1 ? (rowsPerStrip - 1) * kRowStep + 1 : 1) {
                const std::int64_t count =
                    std::min<std::int64_t>(rowsPerStrip, divideUp(desc_.size.h - y, kRowStep));
                bySource.emplace(rows_[firstRow + y], Strip{firstRow + y, count, firstColumn});
            }
        }
        for (const auto& [source, strip] : bySource) {
            strips_.insert(strips_.end(), {strip.firstRow, strip.rowCount, strip.firstColumn});
        }
    }

    std::int64_t length() const { return length_; }
    std::int64_t stripCount() const { return std::ssize(strips_) / 3; }
    bool hasOutside() const {
        return std::ranges::count(rows_, kOutside) + std::ranges::count(columns_, kOutside) > 0;
    }
    std::vector<KernelArgument> arguments(const ProgramSource& source) const {
        return {source.indices(strips_), source.indices(rows_), source.indices(columns_)};
    }

private:
    /// Returns where its columns start. Planes with equal ones share them.
    std::int64_t addPlane(const Dims& corner) {
        const Dims strides = in_.desc().strides();
        const Dims& size = in_.whole.size;
        const Dims first = step_->sourceOf(corner);
        std::vector<std::optional<std::int64_t>> shifts(length_);
        std::int64_t least = INT64_MAX;
        for (std::int64_t i = 0; i < length_; ++i) {
            if (const Dims source = step_->sourceOf(corner + desc_.positionOf(i));
                source.w >= 0 && source.w < size.w) {
                shifts[i] = (source - first).dot(strides);
                least = std::min(least, *shifts[i]);
            }
        }
        for (Dims at = corner; at.h < corner.h + desc_.size.h; ++at.h) {
            const Dims source = step_->sourceOf(at);
            const bool isInside = source.h >= 0 && source.h < size.h && least != INT64_MAX;
            rows_.push_back(isInside ? (source - in_.region.origin).dot(strides) + least : kOutside);
        }
        std::vector<std::int64_t> columns(length_);
        std::ranges::transform(shifts, columns.begin(),
                               [=](const auto& shift) { return shift ? *shift - least : kOutside; });
        const auto [known, isNew] = starts_.emplace(columns, std::ssize(columns_));
        if (isNew) {
            columns_.insert(columns_.end(), columns.begin(), columns.end());
        }
        return known->second;
    }

    const Rearrangement* step_;
    Tile in_;
    TensorDesc desc_;
    std::int64_t length_;
    std::vector<std::int64_t> strips_;
    std::vector<std::int64_t> rows_;
    std::vector<std::int64_t> columns_;
    std::map<std::vector<std::int64_t>, std::int64_t> starts_;
};

}  // namespace

Region Rearrangement::inputRegion(const Region& outputRegion) const {
    const Dims corner = sourceOf(outputRegion.origin);
    Dims first = corner;
    Dims last = corner;
    for (const Axis axis : kAllAxes) {
        Dims least;
        Dims most;
        for (Dims at = outputRegion.origin; outputRegion.contains(at); ++at[axis]) {
            const Dims shift = sourceOf(at) - corner;
            least = {std::min(least.n, shift.n), 0, std::min(least.h, shift.h), 0};
            most = {std::max(most.n, shift.n), 0, std::max(most.h, shift.h), 0};
        }
        first = first + least;
        last = last + most;
    }
    return bandOf(input(), {first.n, last.n + 1}, {first.h, last.h + 1});
}

double Rearrangement::reference(const TileReader& in, const Dims& at) const {
    const Dims source = sourceOf(at);
    return input().whole().contains(source) ? in(source) : fill_;
}

std::vector<std::string> Rearrangement::warnings() const {
    const double stored = roundTo(output().dtype, fill_);
    if (isFloat(output().dtype) ? std::isfinite(stored) : stored == fill_) {
        return {};
    }
    return {fmt::format("{} cannot hold fill={}, which becomes {}", nameOf(output().dtype), fill_, stored)};
}

Schedule Rearrangement::tableSchedule(const DeviceTraits& device) const {
    if (device.isCpu || device.maxGroupSize < 128) {
        return {"tables", {1, 1}, {8, 4}, 1};
    }
    // Where a row's elements come from far apart, its neighbours below use the rest of each cache line.
    const std::int64_t length = output().strides().h;
    const Dims shift = sourceOf(output().positionOf(std::min<std::int64_t>(length - 1, 64))) - sourceOf({});
    const bool isScattered = std::abs(shift.dot(input().strides())) > 1024 || length < 128;
    // Longer strips read their offsets less often, but a small tensor needs short ones to fill the device.
    const std::int64_t rows = output().elementCount() / 8 / (std::int64_t{2048} * device.computeUnits);
    const auto depth = static_cast<int>(std::clamp<std::int64_t>(rows / 4 * 4, 4, isScattered ? 8 : 32));
    return {"tables", isScattered ? std::array{4, 32} : std::array{32, 4}, {8, depth}, 1};
}

std::vector<Schedule> Rearrangement::schedules(const DeviceTraits& device) const {
    return fusingSchedules(device);
}

std::vector<Schedule> Rearrangement::fusingSchedules(const DeviceTraits& device) const {
    return {tableSchedule(device)};
}

std::vector<Schedule> Rearrangement::variations(const DeviceTraits& device) const {
    if (!fillsWholeRows()) {
        return {};
    }
    if (device.isCpu) {
        return variationsOf(tableSchedule(device), device, {{1, 1}}, {8, 16});
    }
    std::vector<Schedule> all;
    for (Schedule other :
         variationsOf(tableSchedule(device), device, {{4, 32}, {32, 4}, {128, 2}}, {4, 8, 32})) {
        for (const int burst : {1, 2, 4}) {
            other.stages = burst;
            all.push_back(other);
        }
    }
    return all;
}

DevicePlan Rearrangement::plan(const Schedule& schedule, const Tile& in, const Tile& out) const {
    return fusedPlan(schedule, in, out, {}, {});
}

Rearrangement::FusedProgram Rearrangement::fusedProgram(const std::vector<Snippet>& before,
                                                        const std::vector<Snippet>& after, bool fills,
                                                        bool mayUseLocalMemory) const {
    std::vector<Snippet> all = before;
    all.insert(all.end(), after.begin(), after.end());
    const SnippetSet steps(all, output().size.c);
    // Alone, one program serves every type of one size.
    const DType moved = all.empty() ? unsignedOfSize(input().dtype) : input().dtype;
    FusedProgram program{ProgramSource(std::max(input().elementCount(), output().elementCount())),
                         KernelArgument::constants(steps.words()),
                         KernelArgument::value(encodeElement(input().dtype, fill_)), steps.channels() > 1};
    program.fill.bytes.resize(sizeOf(moved));
    steps.includeIn(program.source, mayUseLocalMemory);
    program.source.define("IN", before.empty() ? moved : before.front().from)
        .define("MOVED", moved)
        .define("OUT", after.empty() ? moved : after.back().to)
        .define("STEPS_BEFORE", steps.expression(0, before.size()))
        .define("STEPS_AFTER", steps.expression(before.size(), all.size()))
        .define("FILLS", fills ? 1 : 0)
        .include("unaligned.cl")
        .include("rearrange_common.cl");
    return program;
}

DevicePlan Rearrangement::fusedPlan(const Schedule& schedule, const Tile& in, const Tile& out,
                                    const std::vector<Snippet>& before,
                                    const std::vector<Snippet>& after) const {
    const Tables tables(*this, in, out, schedule.item[1]);
    const std::int64_t run = std::max<std::int64_t>(1, out.desc().strides().c);
    const bool walksWholeRows = schedule.group[0] == 1;
    FusedProgram program = fusedProgram(before, after, tables.hasOutside(), !walksWholeRows);
    program.source.define("CHANNELS_INNERMOST", !program.differsByChannel || run == 1 ? 1 : 0)
        .define("BURST", schedule.stages)
        .define("SEEKS_RUNS", walksWholeRows ? 1 : 0)
        .include("rearrange.cl");

    std::vector<KernelArgument> arguments{KernelArgument::input(), KernelArgument::output(),
                                          program.constants};
    std::ranges::move(tables.arguments(program.source), std::back_inserter(arguments));
    arguments.insert(arguments.end(), {KernelArgument::value(static_cast<std::int32_t>(tables.stripCount())),
                                       KernelArgument::value(static_cast<std::int32_t>(tables.length())),
                                       KernelArgument::value(run), program.fill});
    const std::int64_t vectors = divideUp(tables.length(), 8) + (tables.length() % 8 == 0 ? 0 : 1);
    return {{{program.source.text(),
              "rearrange",
              std::move(arguments),
              {walksWholeRows ? 1 : vectors, tables.stripCount(), 1},
              schedule.group}}};
}

}  // namespace tl
