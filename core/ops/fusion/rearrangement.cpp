#include "core/ops/fusion/rearrangement.h"

#include <cmath>

#include <fmt/core.h>

#include "core/ops/common/regions.h"
#include "core/ops/device_plan.h"
#include "core/ops/fusion/blocked_transposition.h"
#include "core/ops/fusion/shuffled_rearrangement.h"
#include "core/ops/fusion/source_tables.h"
#include "core/ops/loops/strided_loop.h"
#include "core/ops/tile.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

constexpr std::string_view kShuffles = "shuffles";
/// As in rearrange.cl.
constexpr int kRowStep = 8;

/// Whether a row's elements come from far apart. Its neighbours below then use the rest of each cache line.
bool isScattered(const Rearrangement& step) {
    const std::int64_t length = step.output().strides().h;
    // A few planes are as many plain streams, so the element that is looked at lies in the first of them.
    const std::int64_t element = step.output().size.c <= 4 ? 60 : 64;
    const Dims shift =
        step.sourceOf(step.output().positionOf(std::min(length - 1, element))) - step.sourceOf({});
    return std::abs(shift.dot(step.input().strides())) > 1024 || length < 128;
}

Schedule shuffleSchedule(const Rearrangement& step) {
    return {kShuffles, {1, 1}, isScattered(step) ? std::array{64, 64} : std::array{32768, 16}};
}

/// Whether there are few channels, which come from channels of the same pixel.
bool movesSmallPixels(const Rearrangement& step) {
    const Dims shift = step.shiftAlong(Axis::C);
    return step.output().size.c <= 4 && shift == Dims{.c = shift.c} &&
           std::ranges::all_of(std::array{Axis::N, Axis::H, Axis::W},
                               [&](Axis axis) { return step.shiftAlong(axis).c == 0; });
}

/// Whether a strided loop reads whole vectors: neighbouring elements, or neighbouring small pixels.
bool readsVectors(const Rearrangement& step) {
    std::vector<Axis> axes(step.output().layout.axes().begin(), step.output().layout.axes().end());
    const bool skipsChannels = movesSmallPixels(step);
    std::erase_if(
        axes, [&](Axis axis) { return step.output().size[axis] == 1 || (skipsChannels && axis == Axis::C); });
    const TensorDesc& input = step.input();
    const std::int64_t pitch = axes.empty() ? 1 : step.shiftAlong(axes.back()).dot(input.strides());
    return pitch == 1 ||
           (skipsChannels && input.hasChannelsInnermost() && pitch == input.size.c && pitch <= 4);
}

/// In the strided loop, the work-items of a GPU would read such pixels far from their neighbours'.
bool splitsWidePixels(const Rearrangement& step) {
    constexpr std::int64_t kFewestRows = 1024;
    const TensorDesc& input = step.input();
    return sizeOf(input.dtype) == 4 && input.hasChannelsInnermost() && input.size.c > 1 &&
           input.size.c <= 4 && step.output().layout.order().ends_with("hw") &&
           step.output().size.h >= kFewestRows && step.suitsTables() && readsVectors(step);
}

DevicePlan stridedPlan(const Rearrangement& step, const Schedule& schedule, const Tile& in, const Tile& out) {
    const bool byChannel = movesSmallPixels(step);
    const Dims corner = step.sourceOf(out.region.origin);
    StridedView source =
        StridedView::of(in, {corner.n, byChannel ? in.region.origin.c : corner.c, corner.h, corner.w});
    StridedView target = StridedView::of(out, out.region.origin);
    for (const Axis axis : kAllAxes) {
        source.strides[axis] =
            byChannel && axis == Axis::C ? source.strides.c : step.shiftAlong(axis).dot(in.desc().strides());
    }
    source.channels = byChannel ? source.channels : 0;
    source.type = target.type = unsignedOfSize(source.type);
    const bool picksChannels = byChannel && (corner.c != 0 || in.region.size.c != out.region.size.c ||
                                             step.shiftAlong(Axis::C).c < 0);
    const auto write = [&](LoopBody& body) {
        return picksChannels ? body.read(0, step.sourceOf({.c = *body.channel()}).c - in.region.origin.c)
                             : body.read(0);
    };
    return {
        {StridedLoop{out.region, out.whole.layout, target, {source}, write, picksChannels}.launch(schedule)}};
}

}  // namespace

Rearrangement::Rearrangement(const TensorDesc& input, const TensorDesc& output, double fill)
    : Computation(input, output), fill_(fill) {
    requireNarrowAxes(input);
    requireNarrowAxes(output);
}

Dims Rearrangement::shiftAlong(Axis axis) const {
    Dims next;
    next[axis] = output().size[axis] > 1 ? 1 : 0;
    return sourceOf(next) - sourceOf({});
}

Region Rearrangement::inputRegion(const Region& outputRegion) const {
    const Dims corner = sourceOf(outputRegion.origin);
    Dims first = corner;
    Dims last = corner;
    // A band takes whole rows, which any step before this one can make, unless its rows come from columns or
    // channels, as in a quarter turn.
    bool cutsColumns = outputRegion.size.w < output().size.w;
    bool cutsChannels = false;
    for (const Axis axis : kAllAxes) {
        Dims least;
        Dims most;
        for (Dims at = outputRegion.origin; outputRegion.contains(at); ++at[axis]) {
            const Dims shift = sourceOf(at) - corner;
            for (const Axis along : kAllAxes) {
                least[along] = std::min(least[along], shift[along]);
                most[along] = std::max(most[along], shift[along]);
            }
        }
        first = first + least;
        last = last + most;
        if (splitting() == Splitting::Boxes && outputRegion.size[axis] < output().size[axis]) {
            const Dims shift = shiftAlong(axis);
            cutsColumns = cutsColumns || shift.w != 0;
            cutsChannels = cutsChannels || shift.c != 0;
        }
    }
    Region region = bandOf(input(), {first.n, last.n + 1}, {first.h, last.h + 1});
    for (const Axis axis : {Axis::W, Axis::C}) {
        if (axis == Axis::W ? cutsColumns : cutsChannels) {
            const std::int64_t end = input().size[axis] - 1;
            region.origin[axis] = std::clamp<std::int64_t>(first[axis], 0, end);
            region.size[axis] = std::clamp<std::int64_t>(last[axis], 0, end) - region.origin[axis] + 1;
        }
    }
    return region;
}

Interval Rearrangement::outputRange(const Interval& input) const {
    // A fill that the type cannot hold is a fault of the parameters, which `warnings` reports.
    const Interval limits = limitsOf(output().dtype);
    const double fill = std::clamp(fill_, limits.low, limits.high);
    return {std::min(input.low, fill), std::max(input.high, fill)};
}

double Rearrangement::reference(const TileReader& in, const Dims& at) const {
    const Dims source = sourceOf(at);
    return input().whole().contains(source) ? in(source) : fill_;
}

std::vector<std::string> Rearrangement::warnings() const {
    const double stored = roundTo(output().dtype, fill_);
    if (stored == fill_ || (isFloat(output().dtype) && std::isfinite(stored))) {
        return {};
    }
    return {fmt::format("{} cannot hold fill={}, which becomes {}", nameOf(output().dtype), fill_, stored)};
}

Schedule Rearrangement::tableSchedule(const DeviceTraits& device) const {
    if (device.isCpu || device.maxGroupSize < 128) {
        return {"tables", {1, 1}, {8, 4}, 1};
    }
    // Longer strips read their offsets less often, but a small tensor needs short ones to fill the device.
    const std::int64_t rows = output().elementCount() / 8 / (std::int64_t{2048} * device.computeUnits);
    const auto depth =
        static_cast<int>(std::clamp<std::int64_t>(rows / 4 * 4, 4, isScattered(*this) ? 8 : 32));
    return {"tables", isScattered(*this) ? std::array{4, 32} : std::array{32, 4}, {8, depth}, 1};
}

std::vector<Schedule> Rearrangement::schedules(const DeviceTraits& device) const {
    std::vector<Schedule> all{device.isCpu ? shuffleSchedule(*this) : tableSchedule(device)};
    if (hasConstantSteps()) {
        // The tables have an entry for each element of a row, which is too many for a long vector.
        const bool hasLongRows = output().strides().h > 1 << 20;
        const bool isBest = hasLongRows || (!device.isCpu && readsVectors(*this));
        all.insert(isBest ? all.begin() : all.end(), StridedLoop::schedules(device).front());
        if (!device.isCpu && device.maxGroupSize >= 128 && !hasLongRows && splitsWidePixels(*this)) {
            all.insert(all.begin(), {"tables", {4, 32}, {8, 4}, 1});
            all.pop_back();
        }
    }
    if (const std::optional<Schedule> blocked =
            device.isCpu ? blockedTranspositionFor(*this) : std::nullopt) {
        all.insert(all.begin(), *blocked);
    }
    return all;
}

std::vector<Schedule> Rearrangement::fusingSchedules(const DeviceTraits& device) const {
    return {tableSchedule(device)};
}

std::vector<Schedule> Rearrangement::variations(const DeviceTraits& device) const {
    std::vector<Schedule> all;
    if (!suitsTables()) {
        return all;
    }
    if (device.isCpu) {
        for (const std::array item : {std::array{128, 128}, {512, 8}, {8192, 4}, {32768, 4}, {32768, 64}}) {
            all.push_back({kShuffles, {1, 1}, item});
        }
        return all;
    }
    for (Schedule other :
         variationsOf(tableSchedule(device), device, {{4, 32}, {32, 4}, {128, 2}}, {4, 8, 16, 32})) {
        for (const int burst : {1, 2}) {
            other.inFlight = burst;
            all.push_back(other);
        }
    }
    return all;
}

DevicePlan Rearrangement::plan(const Schedule& schedule, const Tile& in, const Tile& out) const {
    if (isBlockedTransposition(schedule)) {
        return blockedTransposition(*this, schedule, in, out);
    }
    if (StridedLoop::runs(schedule)) {
        return stridedPlan(*this, schedule, in, out);
    }
    return schedule.variant == kShuffles ? shuffledRearrangement(*this, schedule, in, out)
                                         : fusedPlan(schedule, in, out, {}, {});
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
        .include("common/unaligned.cl")
        .include("fusion/rearrange_common.cl");
    return program;
}

DevicePlan Rearrangement::fusedPlan(const Schedule& schedule, const Tile& in, const Tile& out,
                                    const std::vector<Snippet>& before,
                                    const std::vector<Snippet>& after) const {
    const SourceTables tables(*this, in, out, schedule.item[1], kRowStep);
    const std::int64_t run = std::max<std::int64_t>(1, out.desc().strides().c);
    const bool walksWholeRows = schedule.group[0] == 1;
    FusedProgram program = fusedProgram(before, after, tables.hasOutside(), !walksWholeRows);
    program.source.define("CHANNELS_INNERMOST", !program.differsByChannel || run == 1 ? 1 : 0)
        .define("BURST", schedule.inFlight)
        .include("fusion/rearrange.cl");

    std::vector<KernelArgument> arguments{KernelArgument::input(),
                                          KernelArgument::output(),
                                          program.constants,
                                          program.source.indices(tables.strips()),
                                          program.source.indices(tables.rows()),
                                          program.source.indices(tables.columns())};
    arguments.insert(arguments.end(),
                     {KernelArgument::count(tables.stripCount()), KernelArgument::count(tables.length()),
                      KernelArgument::value(run), program.fill});
    const std::int64_t vectors = divideUp(tables.length(), 8) + (tables.length() % 8 == 0 ? 0 : 1);
    return {{{program.source.text(),
              "rearrange",
              std::move(arguments),
              {walksWholeRows ? 1 : vectors, tables.stripCount(), 1},
              schedule.group}}};
}

}  // namespace tl
