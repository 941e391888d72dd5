// How a LinearFilter runs on an OpenCL device.
#include <cmath>
#include <limits>
#include <numeric>

#include "core/ops/common/regions.h"
#include "core/ops/filters/filter_pass.h"

namespace tl {
namespace {

constexpr std::string_view kPortable = "portable";
constexpr std::string_view kRing = "ring";
constexpr std::string_view kRegisters = "registers";
constexpr std::string_view kSubnormalBytes = "byte_registers";
constexpr std::string_view kSeparable = "separable";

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

Launch portableLaunch(const FilterPass& pass, const Schedule& schedule, DType centers) {
    return rowLaunch(pass.source().define("CENTER", centers).include("filters/filter_portable.cl"),
                     "filter_portable", schedule, pass.in, pass.out,
                     {pass.rowTable(), pass.columnTable(), pass.floatWeights(),
                      KernelArgument::value(pass.filter), KernelArgument::input()});
}

/// Rows into an f32 scratch buffer, and then columns.
DevicePlan twoPassPlan(const FilterPass& whole, const FilterKernel& kernel, const Schedule& schedule) {
    const Tile between = whole.in.withType(DType::F32);
    // The first pass takes each row of the buffer by itself, wherever in the picture that row is from.
    const Tile rowsIn = Tile::of(whole.in.desc());
    const Tile rowsOut = Tile::of(between.desc());
    const FilterPass across{rowsIn, rowsOut, {1, kernel.width, whole.filter.fill}, whole.border, kernel.row};
    FilterPass down{between,       whole.out,          whole.filter,    whole.border,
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

Launch ringLaunch(FilterPass pass, const FilterKernel& kernel, const Schedule& schedule) {
    if (kernel.isSeparable()) {
        pass.weights = kernel.row;
        pass.weights.insert(pass.weights.end(), kernel.column.begin(), kernel.column.end());
    }
    const FilterPlanes planes = pass.planes(schedule.item[1]);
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

/// Bytes that are read as subnormal floats are 2^149 times too small. The weights make up for this much of
/// that, and the scale for the rest.
constexpr double kSubnormalWeightGain = 0x1p100;

/// Whether no product or factor then leaves the normal floats, so that the results keep their bits.
bool suitsSubnormalBytes(const FilterSettings& settings) {
    const auto isModerate = [](double factor) {
        return factor == 0 || (std::abs(factor) > 0x1p-60 && std::abs(factor) < 0x1p20);
    };
    return settings.fillsWithByte() && isModerate(1 / settings.divisor) &&
           std::ranges::all_of(settings.kernel.weights, isModerate);
}

Launch registersLaunch(FilterPass pass, const Schedule& schedule) {
    const bool readsSubnormals = schedule.variant == kSubnormalBytes;
    if (readsSubnormals) {
        constexpr float kOne = std::numeric_limits<float>::denorm_min();
        std::ranges::for_each(pass.weights, [](double& weight) { weight *= kSubnormalWeightGain; });
        pass.filter.fill *= kOne;
        pass.filter.scale = static_cast<float>(pass.filter.scale / kSubnormalWeightGain / kOne);
    }
    const FilterPlanes planes = pass.planes(schedule.item[1]);
    ProgramSource source = pass.vectorSource();
    source.define("HEIGHT", pass.filter.height)
        .define("WIDTH", pass.filter.width)
        .define("AHEAD", schedule.inFlight)
        .define("SUBNORMAL_BYTES", readsSubnormals ? 1 : 0)
        .include("filters/filter_registers.cl");

    const auto reach =
        static_cast<std::int32_t>(roundUp(std::int64_t{pass.filter.width / 2} * planes.step, 8));
    const std::array inner{reach, std::max(reach, (planes.rowLength - reach) / 8 * 8)};
    std::array<std::int64_t, 3> items = pass.stripItems(schedule);
    // One more column of groups does the margins.
    items[0] += schedule.group[0];
    return {source.text(),
            "filter_registers",
            {KernelArgument::input(),
             KernelArgument::output(),
             pass.rowTable(),
             pass.columnTable(),
             {KernelArgument::Kind::Immediate, pass.floatWeights().bytes},
             KernelArgument::value(pass.filter),
             KernelArgument::value(planes),
             KernelArgument::value(inner)},
            items,
            schedule.group};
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

Launch separableLaunch(const FilterPass& pass, const FilterKernel& kernel, const Schedule& schedule) {
    const auto inEights = [](const std::vector<double>& taps) {
        std::vector<float> padded(taps.begin(), taps.end());
        padded.resize(roundUp(std::ssize(taps), 8));
        return KernelArgument::constants(padded);
    };
    const FilterPlanes planes = pass.planes(kSeparableRows);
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

void addWithRowsAhead(std::vector<Schedule>& all, const std::vector<Schedule>& strips,
                      const std::vector<int>& counts) {
    for (const Schedule& strip : strips) {
        for (const int count : counts) {
            all.emplace_back(strip).inFlight = count;
        }
    }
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
        const bool isLight = kernel.height * kernel.width <= 9;
        all.push_back({kRegisters,
                       {64, 2},
                       {8, static_cast<int>(std::clamp<std::int64_t>(rows, 4, isLight ? 46 : 64))},
                       isLight ? 2 : 1});
        // NVIDIA's GPUs multiply subnormal floats at full speed.
        if (device.tensorCoreLocalBytes > 0 && input().dtype == DType::U8 && suitsSubnormalBytes(settings_)) {
            all.insert(all.begin(), all.back())->variant = kSubnormalBytes;
        }
    }
    if (const std::optional<Schedule> onTensorCores = tensorFilterSchedule(*this, device)) {
        // The tensor cores take as long for a narrow row of the kernel as for a wide one.
        const bool isBest = kernel.width >= 5 && kernel.height >= 3;
        all.insert(isBest ? all.begin() : all.end(), *onTensorCores);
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
        if (isTensorFilter(usual)) {
            addWithRowsAhead(all, variationsOf(usual, device, {{128, 1}, {256, 1}}, {32, 64, 128}),
                             {1, 2, 3});
        } else if (usual.variant == kRegisters || usual.variant == kSubnormalBytes) {
            addWithRowsAhead(all, variationsOf(usual, device, {{32, 2}, {128, 1}}, {16, 32, 64, 128}),
                             {1, 2, 4});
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
    const FilterPass pass{in,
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
    } else if (isTensorFilter(schedule)) {
        result.launches = tensorFilterLaunches(pass, kernel, schedule);
    } else if (schedule.variant == kRegisters || schedule.variant == kSubnormalBytes) {
        result.launches = {registersLaunch(pass, schedule)};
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
