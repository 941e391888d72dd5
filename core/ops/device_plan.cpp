#include "core/ops/device_plan.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/range_fault.h"
#include "kernels/kernel_files.h"

namespace tl {
namespace {

std::array<std::int32_t, 4> narrowed(const Dims& dims) {
    return {static_cast<std::int32_t>(dims.n), static_cast<std::int32_t>(dims.c),
            static_cast<std::int32_t>(dims.h), static_cast<std::int32_t>(dims.w)};
}

}  // namespace

std::string Schedule::name() const {
    return fmt::format("{} {}×{}, {}×{} each{}{}{}", variant, group[0], group[1], item[0], item[1],
                       inFlight > 1 ? fmt::format(", {} stages", inFlight) : "",
                       subGroupSize > 0 ? fmt::format(", sub-groups of {}", subGroupSize) : "",
                       usesHalf ? ", half" : "");
}

ProgramSource::ProgramSource(std::int64_t largestCount)
    : hasWideIndices_(largestCount > kLargestNarrowIndex) {
    define("INDEX", hasWideIndices_ ? "long" : "int");
    include("common/common.cl");
}

ProgramSource::ProgramSource(const TensorDesc& in, const TensorDesc& out)
    : ProgramSource(std::max(in.elementCount(), out.elementCount())) {
    define("IN", in.dtype);
    define("OUT", out.dtype);
}

ProgramSource& ProgramSource::define(std::string_view name, std::string_view value) {
    text_ += fmt::format("#define {} {}\n", name, value);
    return *this;
}

ProgramSource& ProgramSource::define(std::string_view name, std::int64_t value) {
    return define(name, std::to_string(value));
}

ProgramSource& ProgramSource::define(std::string_view name, DType type) {
    return define(name, nameOf(type));
}

ProgramSource& ProgramSource::undefine(std::string_view name) {
    text_ += fmt::format("#undef {}\n", name);
    return *this;
}

ProgramSource& ProgramSource::include(std::string_view file) {
    text_ += fmt::format("#line 1 \"{}\"\n{}", file, kernelFile(file));
    return *this;
}

ProgramSource& ProgramSource::includeTally(std::int64_t steps) {
    return define("COUNTERS", steps * std::ssize(kAllRangeFaults))
        .define("COUNTER_COPIES", kCounterCopies)
        .include("common/tally.cl");
}

KernelArgument ProgramSource::indices(const std::vector<std::int64_t>& values) const {
    return hasWideIndices_
               ? KernelArgument::constants(values)
               : KernelArgument::constants(std::vector<std::int32_t>(values.begin(), values.end()));
}

void requireNarrowAxes(const TensorDesc& desc) {
    if (std::max({desc.size.n * desc.size.h, desc.size.c, desc.size.w}) > kLargestNarrowIndex) {
        throw UserError(
            fmt::format("{} has more than {} rows, columns or channels", desc.text(), kLargestNarrowIndex));
    }
}

KernelArgument KernelArgument::count(std::int64_t number) {
    if (number > kLargestNarrowIndex) {
        throw UserError(
            fmt::format("it has {} rows, or values in a row; the limit is {}", number, kLargestNarrowIndex));
    }
    return value(static_cast<std::int32_t>(number));
}

DevicePlan inSequence(std::vector<DevicePlan> plans, const std::vector<std::int64_t>& bytesBetween) {
    DevicePlan whole{.scratchBytes = bytesBetween};
    for (std::size_t i = 0; i < plans.size(); ++i) {
        for (Launch& launch : plans[i].launches) {
            for (KernelArgument& argument : launch.arguments) {
                if (argument.kind == KernelArgument::Kind::Scratch) {
                    argument.number += whole.scratchBytes.size();
                } else if (argument.kind == KernelArgument::Kind::Input && argument.number == 0 && i > 0) {
                    argument = KernelArgument::scratch(i - 1);
                } else if (argument.kind == KernelArgument::Kind::Output && i + 1 < plans.size()) {
                    argument = KernelArgument::scratch(i);
                }
            }
            whole.launches.push_back(std::move(launch));
        }
        std::ranges::copy(plans[i].scratchBytes, std::back_inserter(whole.scratchBytes));
    }
    return whole;
}

DevicePlan twoPasses(Launch first, Launch second, std::int64_t scratchBytes) {
    std::vector<DevicePlan> plans(2);
    plans[0].launches.push_back(std::move(first));
    plans[1].launches.push_back(std::move(second));
    return inSequence(std::move(plans), {scratchBytes});
}

KernelArgument KernelArgument::tile(const Tile& tile) {
    requireNarrowAxes(tile.whole);
    struct KernelTile {
        Dims stride;
        std::array<std::int32_t, 4> origin;
        std::array<std::int32_t, 4> size;
        std::array<std::int32_t, 4> whole;
    };
    TensorDesc buffer = tile.desc();
    Dims origin = tile.region.origin;
    if (tile.slot) {
        buffer.size.c = tile.slot->pitch;
        origin.c = -tile.slot->firstChannel;
    }
    return value(KernelTile{buffer.strides(), narrowed(origin), narrowed(tile.desc().size),
                            narrowed(tile.whole.size)});
}

std::vector<Schedule> variationsOf(const Schedule& base, const DeviceTraits& device,
                                   const std::vector<std::array<int, 2>>& groups,
                                   const std::vector<int>& depths) {
    std::vector<Schedule> all;
    for (const std::array<int, 2>& group : groups) {
        for (const int depth : group[0] * group[1] <= device.maxGroupSize ? depths : std::vector<int>()) {
            all.push_back(base);
            all.back().group = group;
            all.back().item[1] = depth;
        }
    }
    return all;
}

ProgramSource fourChannelSource(const TensorDesc& in, const TensorDesc& out) {
    ProgramSource source(in, out);
    return source.define("CHANNELS", in.size.c)
        .define("CHANNELS_INNERMOST", in.size.c == 1 || in.hasChannelsInnermost() ? 1 : 0)
        .define("IS_FLOAT", isFloat(in.dtype) ? 1 : 0)
        .include("common/channels4.cl");
}

DType unsignedOfSize(DType type) {
    return parseDType(fmt::format("u{}", 8 * sizeOf(type)));
}

Schedule rowSchedule(std::string_view variant, const DeviceTraits& device, int columns) {
    constexpr int kGroupWidth = 64;
    if (device.isCpu) {
        return {variant, {1, 1}, {columns, 1}};
    }
    const int width = std::min(kGroupWidth, device.maxGroupSize);
    return {variant, {width, std::min(2, device.maxGroupSize / width)}, {columns, 1}};
}

Launch rowLaunch(const ProgramSource& source, std::string kernel, const Schedule& schedule, const Tile& in,
                 const Tile& out, std::vector<KernelArgument> arguments) {
    arguments.insert(arguments.begin(), {KernelArgument::input(), KernelArgument::output(),
                                         KernelArgument::tile(in), KernelArgument::tile(out)});
    const Dims& size = out.region.size;
    const std::int64_t across = schedule.group[0] == 1 ? 1 : divideUp(size.w, schedule.item[0]);
    return {.source = source.text(),
            .kernel = std::move(kernel),
            .arguments = std::move(arguments),
            .items = {across, size.n * size.h, 1},
            .group = schedule.group,
            .stridesAcross = true};
}

}  // namespace tl
