// How a LinearFilter runs on an OpenCL device.
#include <numeric>

#include "core/ops/device_plan.h"
#include "core/ops/filters/linear_filter.h"
#include "core/ops/regions.h"

namespace tl {
namespace {

constexpr std::string_view kPortable = "portable";
constexpr std::string_view kRing = "ring";
constexpr std::string_view kRegisters = "registers";
constexpr std::string_view kSeparable = "separable";

/// As in filter_common.cl.
struct Filter {
    std::int32_t height;
    std::int32_t width;
    float fill;
    float scale = 1;
    float offset = 0;
    float center = 0;
};

/// As in filter_common.cl.
struct Planes {
    std::int32_t step;
    std::int32_t rowLength;
    std::int32_t inRows;
    std::int32_t outRows;
    std::int32_t rowsPerItem;
    std::int32_t planesPerChannel;
    std::int32_t channelStep;
};

/// One pass over a tile.
struct Pass {
    const Tile& in;
    const Tile& out;
    Filter filter;
    Border border;
    std::vector<double> weights;
    bool countsFaults = false;
    /// The last channel's results are replaced afterwards, so their faults do not count.
    bool keepsAlpha = false;

    /// `spare` more entries repeat the last.
    KernelArgument rowTable(int spare = 0) const {
        std::vector<std::int32_t> rows = borderRowTable(border, filter.height, in, out);
        rows.resize(rows.size() + spare, rows.back());
        return KernelArgument::constants(rows);
    }
    KernelArgument columnTable() const {
        return KernelArgument::constants(
            borderTable(border, {0, in.whole.size.w}, filter.width, in.whole.size.w));
    }
    KernelArgument floatWeights() const {
        return KernelArgument::constants(std::vector<float>(weights.begin(), weights.end()));
    }
    ProgramSource start() const {
        return ProgramSource(in.whole, out.whole)
            .define("HAS_HEADROOM", in.whole.dtype == DType::F32 && out.whole.dtype == DType::F32 ? 1 : 0)
            .define("CHANNELS_WITH_ALPHA", countsFaults && keepsAlpha ? in.whole.size.c : 0)
            .includeTally(countsFaults ? 1 : 0);
    }
    ProgramSource source() const { return start().include("filters/filter_common.cl"); }

    /// For the kernels that move whole vectors of a row.
    ProgramSource vectorSource() const {
        const Dims strides = in.desc().strides();
        return start()
            .define("STEP", strides.w)
            .define("ALIGNED", strides.h % 8 == 0 ? 1 : 0)
            .define("FILLS", border == Border::Constant ? 1 : 0)
            .include("common/unaligned.cl")
            .include("filters/filter_common.cl");
    }

    Planes planes(int rowsPerItem) const {
        const Dims strides = in.desc().strides();
        return {static_cast<std::int32_t>(strides.w),
                static_cast<std::int32_t>(strides.h),
                static_cast<std::int32_t>(in.desc().size.h),
                static_cast<std::int32_t>(out.region.size.h),
                rowsPerItem,
                static_cast<std::int32_t>(strides.c / (strides.h * in.desc().size.h)),
                static_cast<std::int32_t>(std::min(strides.c, strides.h))};
    }
    std::array<std::int64_t, 3> stripItems(const Schedule& schedule) const {
        const std::int64_t rowLength = in.desc().strides().h;
        return {divideUp(rowLength, schedule.item[0]), divideUp(out.region.size.h, schedule.item[1]),
                out.region.size.product() / (out.region.size.h * rowLength)};
    }
};

/// The floats of one ring line, and of all the local memory.
struct RingSize {
    std::int64_t pitch;
    std::int64_t total;

    RingSize(const FilterKernel& kernel, std::int64_t step, int strip) {
        // The extra cache line keeps the ring's lines from competing for the same cache sets.
        const std::int64_t padded = roundUp(strip + (kernel.width - 1) * step, 16) + 16;
        pitch = kernel.isSeparable() ? strip + 16 : padded;
        total = pitch * kernel.height + (kernel.isSeparable() ? padded : 0);
    }
};

Launch portableLaunch(const Pass& pass, const Schedule& schedule, DType centers) {
    return rowLaunch(pass.source().define("CENTER", centers).include("filters/filter_portable.cl"),
                     "filter_portable", schedule, pass.in, pass.out,
                     {pass.rowTable(), pass.columnTable(), pass.floatWeights(),
                      KernelArgument::value(pass.filter), KernelArgument::input()});
}

/// Rows into an f32 scratch buffer, and then columns.
DevicePlan twoPassPlan(const Pass& whole, const FilterKernel& kernel, const Schedule& schedule) {
    const Tile between = whole.in.withType(DType::F32);
    // The first pass takes each row of the buffer by itself, wherever in the picture that row is from.
    const Tile rowsIn = Tile::of(whole.in.desc());
    const Tile rowsOut = Tile::of(between.desc());
    const Pass across{rowsIn, rowsOut, {1, kernel.width, whole.filter.fill}, whole.border, kernel.row};
    Pass down{between,       whole.out,          whole.filter,    whole.border,
              kernel.column, whole.countsFaults, whole.keepsAlpha};
    down.filter.width = 1;
    down.filter.fill *= static_cast<float>(std::reduce(kernel.row.begin(), kernel.row.end()));

    const DType input = whole.in.whole.dtype;
    DevicePlan plan = twoPasses(portableLaunch(across, schedule, input),
                                portableLaunch(down, schedule, input), between.desc().byteCount());
    // The centres come from the step's input, not from the first pass.
    plan.launches.back().arguments.back() = KernelArgument::input();
    return plan;
}

Launch ringLaunch(Pass pass, const FilterKernel& kernel, const Schedule& schedule) {
    if (kernel.isSeparable()) {
        pass.weights = kernel.row;
        pass.weights.insert(pass.weights.end(), kernel.column.begin(), kernel.column.end());
    }
    const Planes planes = pass.planes(schedule.item[1]);
    const RingSize ring(kernel, planes.step, schedule.item[0]);
    return {pass.source()
                .define("SEPARABLE", kernel.isSeparable() ? 1 : 0)
                .define("ADDS_CENTER", pass.filter.center != 0 ? 1 : 0)
                .include("filters/filter_ring.cl")
                .text(),
            "filter_ring",
            {KernelArgument::input(), KernelArgument::output(), pass.rowTable(), pass.columnTable(),
             pass.floatWeights(), KernelArgument::value(pass.filter), KernelArgument::value(planes),
             KernelArgument::value(schedule.item[0]),
             KernelArgument::value(static_cast<std::int32_t>(ring.pitch)),
             KernelArgument::localMemory(ring.total * sizeof(float))},
            pass.stripItems(schedule),
            schedule.group};
}

std::vector<Launch> registersLaunches(const Pass& pass, const Schedule& schedule) {
    const Planes planes = pass.planes(schedule.item[1]);
    ProgramSource source = pass.vectorSource();
    source.define("HEIGHT", pass.filter.height)
        .define("WIDTH", pass.filter.width)
        .define("AHEAD", schedule.inFlight)
        .include("filters/filter_registers.cl");

    const auto reach =
        static_cast<std::int32_t>(roundUp(std::int64_t{pass.filter.width / 2} * planes.step, 8));
    const std::array inner{reach, std::max(reach, (planes.rowLength - reach) / 8 * 8)};
    const Launch walk{source.text(),
                      "filter_registers",
                      {KernelArgument::input(),
                       KernelArgument::output(),
                       pass.rowTable(2 * schedule.inFlight),
                       {KernelArgument::Kind::Immediate, pass.floatWeights().bytes},
                       KernelArgument::value(pass.filter),
                       KernelArgument::value(planes),
                       KernelArgument::value(inner)},
                      pass.stripItems(schedule),
                      schedule.group};
    Launch margins = walk;
    margins.kernel = "filter_margins";
    margins.arguments.push_back(pass.columnTable());
    margins.items = {std::max(1, planes.rowLength - (inner[1] - inner[0])), planes.outRows, walk.items[2]};
    margins.group = {16, 8};
    return {walk, margins};
}

constexpr int kSeparableRows = 8;

/// The floats from one of filter_separable.cl's lines to the next: 4 past a multiple of the 32 banks.
std::int64_t separablePitch(const FilterKernel& kernel, std::int64_t step, int strip) {
    return roundUp(strip + roundUp(kernel.width, 8) * step, 32) + 4;
}

/// A strip whose first pass, with the kernel's reach, takes each work-item about `rounds` times.
std::optional<Schedule> separableSchedule(const FilterKernel& kernel, std::int64_t step,
                                          const DeviceTraits& device, int group, int rounds) {
    const auto reach = static_cast<int>(roundUp((kernel.width - 1) * step, 64));
    const int strip = std::max(256, 4 * group * rounds - reach);
    const bool fits = group <= device.maxGroupSize &&
                      separablePitch(kernel, step, strip) * kSeparableRows * 4 <= device.localBytes - 1024;
    return fits ? std::optional<Schedule>({kSeparable, {group, 1}, {strip, kSeparableRows}}) : std::nullopt;
}

Launch separableLaunch(const Pass& pass, const FilterKernel& kernel, const Schedule& schedule) {
    const auto inEights = [](const std::vector<double>& taps) {
        std::vector<float> padded(taps.begin(), taps.end());
        padded.resize(roundUp(std::ssize(taps), 8));
        return KernelArgument::constants(padded);
    };
    const Planes planes = pass.planes(kSeparableRows);
    const std::int64_t pitch = separablePitch(kernel, planes.step, schedule.item[0]);
    std::array<std::int64_t, 3> items = pass.stripItems(schedule);
    items[0] *= schedule.group[0];
    return {pass.vectorSource()
                .define("ADDS_CENTER", pass.filter.center != 0 ? 1 : 0)
                .include("filters/filter_separable.cl")
                .text(),
            "filter_separable",
            {KernelArgument::input(), KernelArgument::output(), pass.rowTable(2 * kSeparableRows),
             pass.columnTable(), inEights(kernel.column), inEights(kernel.row),
             KernelArgument::value(pass.filter), KernelArgument::value(planes),
             KernelArgument::value(schedule.item[0]), KernelArgument::value(static_cast<std::int32_t>(pitch)),
             KernelArgument::localMemory(pitch * kSeparableRows * sizeof(float))},
            items,
            schedule.group};
}

}  // namespace

std::vector<Schedule> LinearFilter::schedules(const DeviceTraits& device) const {
    const FilterKernel& kernel = settings_.kernel;
    const std::int64_t step = input().strides().w;
    std::vector<Schedule> all;
    if (hasPlanesOfRows(input()) && device.isCpu) {
        constexpr int kCachedFloats = 6144;
        const int strip = std::clamp(kCachedFloats / kernel.height / 64 * 64, 192, 768);
        if (RingSize(kernel, step, strip).total * 4 <= device.localBytes) {
            all.push_back({kRing, {1, 1}, {strip, std::max(64, 16 * kernel.height)}});
        }
    }
    // Past these sizes, the sums and the row no longer fit in registers.
    const bool isSmall = kernel.height <= 9 && kernel.width <= 9 && step <= 4 && !settings_.hasSlidingSize;
    if (hasPlanesOfRows(input()) && !device.isCpu && isSmall && device.maxGroupSize >= 128) {
        // Longer strips reread fewer rows, but a small image needs short ones to fill the device.
        const std::int64_t rows = input().elementCount() / 8 / (std::int64_t{1024} * device.computeUnits);
        all.push_back({kRegisters,
                       {64, 2},
                       {8, static_cast<int>(std::clamp<std::int64_t>(rows, 4, 64))},
                       kernel.height * kernel.width <= 9 ? 2 : 1});
    }
    if (hasPlanesOfRows(input()) && !device.isCpu && kernel.isSeparable() && step <= 4) {
        if (const std::optional<Schedule> separable =
                separableSchedule(kernel, step, device, 128, device.localBytes > 40000 ? 2 : 1)) {
            all.push_back(*separable);
        }
    }
    all.push_back(rowSchedule(kPortable, device));
    return all;
}

std::vector<Schedule> LinearFilter::variations(const DeviceTraits& device) const {
    std::vector<Schedule> all;
    for (const Schedule& usual : schedules(device)) {
        if (usual.variant == kRegisters) {
            for (Schedule other : variationsOf(usual, device, {{32, 2}, {128, 1}}, {16, 32, 64, 128})) {
                for (const int ahead : {1, 2, 4}) {
                    other.inFlight = ahead;
                    all.push_back(other);
                }
            }
        } else if (usual.variant == kRing) {
            std::ranges::move(variationsOf(usual, device, {{1, 1}}, {usual.item[1] / 2, usual.item[1] * 4}),
                              std::back_inserter(all));
            for (const int strip : {usual.item[0] / 128 * 64, usual.item[0] * 2}) {
                if (RingSize(settings_.kernel, input().strides().w, strip).total * 4 <= device.localBytes) {
                    all.push_back({kRing, {1, 1}, {strip, usual.item[1]}});
                }
            }
        }
        for (const auto [group, rounds] : {std::array{64, 2}, {128, 1}, {128, 2}, {192, 1}, {256, 1}}) {
            if (const auto other =
                    usual.variant == kSeparable
                        ? separableSchedule(settings_.kernel, input().strides().w, device, group, rounds)
                        : std::nullopt) {
                all.push_back(*other);
            }
        }
    }
    return all;
}

DevicePlan LinearFilter::plan(const Schedule& schedule, const Tile& in, const Tile& out) const {
    const FilterKernel& kernel = scaled_.kernel;
    const Pass pass{in,
                    out,
                    {kernel.height, kernel.width, static_cast<float>(scaled_.fill),
                     static_cast<float>(1 / scaled_.divisor), static_cast<float>(scaled_.offset),
                     static_cast<float>(scaled_.centerWeight)},
                    scaled_.border,
                    kernel.weights,
                    schedule.countsFaults,
                    scaled_.keepsAlpha};
    DevicePlan result;
    if (schedule.variant == kRing) {
        result.launches = {ringLaunch(pass, kernel, schedule)};
    } else if (schedule.variant == kRegisters) {
        result.launches = registersLaunches(pass, schedule);
    } else if (schedule.variant == kSeparable) {
        result.launches = {separableLaunch(pass, kernel, schedule)};
    } else {
        result = kernel.isSeparable() ? twoPassPlan(pass, kernel, schedule)
                                      : DevicePlan{{portableLaunch(pass, schedule, input().dtype)}};
    }
    if (settings_.keepsAlpha) {
        ProgramSource source(input(), output());
        source.define("SAME_TYPE", input().dtype == output().dtype ? 1 : 0)
            .includeTally(schedule.countsFaults ? 1 : 0)
            .include("filters/copy_alpha.cl");
        result.launches.push_back(rowLaunch(source, "copy_alpha", {kPortable, schedule.group}, in, out, {}));
    }
    return result;
}

}  // namespace tl
