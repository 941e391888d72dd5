#include "core/ops/view/queries.h"

#include <algorithm>
#include <cmath>

#include "core/tensor/element.h"

namespace tl {
namespace {

/// As in summarize.cl.
struct Partial {
    std::array<std::byte, 8> minAndMax;
    float pivot;
    float sum;
    float squares;
    std::int32_t count;
    std::int32_t atLimits;
    std::int32_t nans;
    std::int32_t infinities;
};

DType exactType(DType type) {
    return sizeOf(type) == 4 ? type : DType::F32;
}

/// The same pixels in longer rows, where the channels lie innermost. Statistics do not depend on the order.
TensorDesc inLongRows(const TensorDesc& desc) {
    constexpr std::int64_t kShortRow = 32;
    constexpr std::int64_t kLongRow = 4096;
    if (desc.size.w >= kShortRow || (desc.size.c > 1 && desc.strides().c > 1)) {
        return desc;
    }
    const std::int64_t pixels = desc.elementCount() / desc.size.c;
    std::int64_t width = kLongRow;
    while (pixels % width != 0) {
        --width;
    }
    return {desc.dtype, Layout::parse("hwc"), {1, desc.size.c, pixels / width, width}};
}

/// A region of a tensor, as the kernels walk it.
struct Walk {
    TensorDesc desc;
    Region region;

    Walk(const TensorDesc& whole, const Region& part)
        : desc(part == whole.whole() ? inLongRows(whole) : whole),
          region(part == whole.whole() ? desc.whole() : part) {}

    /// The STEP of summarize.cl.
    std::int64_t channelsSideBySide() const {
        constexpr std::int64_t kMostChannels = 4;
        const std::int64_t step = desc.strides().w;
        const bool isDense = step == 1 || (desc.hasChannelsInnermost() && step == region.size.c);
        return isDense && step <= kMostChannels && region.size.w <= kLargestNarrowIndex / step ? step : 0;
    }
};

/// A launch over columns, rows and channels that starts with the arguments both kernels take.
Launch reductionLaunch(const Walk& walk, const DeviceTraits& device) {
    const auto& [desc, region] = walk;
    constexpr std::int64_t kGpuItems = 65536;
    constexpr std::int64_t kCpuItems = 2048;
    const int group = device.isCpu ? 1 : std::min(64, device.maxGroupSize);
    const std::int64_t lines = (device.isCpu ? kCpuItems : kGpuItems) / (group * region.size.c);
    std::vector<std::int32_t> box;
    for (const Dims& dims : {region.origin, region.size}) {
        for (const Axis axis : kAllAxes) {
            box.push_back(static_cast<std::int32_t>(dims[axis]));
        }
    }
    return {
        .arguments = {KernelArgument::input(),
                      KernelArgument::output(),
                      KernelArgument::tile(Tile::of(desc)),
                      {KernelArgument::Kind::Immediate, KernelArgument::constants(box).bytes}},
        .items = {group, std::clamp<std::int64_t>(lines, 1, region.size.n * region.size.h), region.size.c},
        .group = {group, 1}};
}

}  // namespace

Query cropPlan(const TensorDesc& desc, const Region& region, const DeviceTraits& device) {
    // One program serves every type of one size.
    const TensorDesc words = desc.withType(unsignedOfSize(desc.dtype));
    const Tile cut{words, region};
    return {{{rowLaunch(ProgramSource(words, words).include("view/crop.cl"), "crop",
                        rowSchedule("pixels", device), Tile::of(words), cut, {})}},
            cut.desc().byteCount()};
}

Query extentPlan(const TensorDesc& desc, Sought sought, const DeviceTraits& device) {
    constexpr std::int64_t kGpuItems = 65536;
    constexpr std::int64_t kCpuItems = 256;
    const int group = device.isCpu ? 1 : std::min(64, device.maxGroupSize);
    const std::int64_t vectors = divideUp(desc.elementCount(), 8);
    const std::int64_t items = roundUp(std::min(vectors, device.isCpu ? kCpuItems : kGpuItems), group);
    ProgramSource source(desc.withType(unsignedOfSize(desc.dtype)), desc);
    source.define("INFINITY_BITS", encodeElement(desc.dtype, HUGE_VAL))
        .define("GROUP", group)
        .define("FINDS_LEAST", sought == Sought::Least ? 1 : 0)
        .include("view/extent.cl");
    return {{{{source.text(),
               "extent",
               {KernelArgument::input(), KernelArgument::output(), KernelArgument::value(desc.elementCount()),
                KernelArgument::value(divideUp(vectors, items))},
               {items, 1, 1},
               {group, 1}}}},
            items * 2 * std::int64_t{sizeof(std::uint32_t)}};
}

Extent mergeExtent(DType type, Sought sought, std::span<const std::byte> partials) {
    std::uint32_t largest = 0;
    std::int64_t nonFinite = 0;
    for (std::int64_t i = 0; i < std::ssize(partials) / std::int64_t{sizeof(std::uint32_t)}; i += 2) {
        largest = std::max(largest, loadAs<std::uint32_t>(partials.data(), i));
        nonFinite += loadAs<std::uint32_t>(partials.data(), i + 1);
    }
    const std::uint32_t bits = sought == Sought::Least ? 0U - largest : largest;
    return {loadElement(type, reinterpret_cast<const std::byte*>(&bits), 0), nonFinite};
}

Query summaryPlan(const TensorDesc& desc, const Region& region, int exponent, const DeviceTraits& device) {
    const DType exact = exactType(desc.dtype);
    const Walk walk(desc, region);
    const std::int64_t step = device.isCpu ? walk.channelsSideBySide() : 0;
    ProgramSource source(desc, desc);
    source.define("EXACT", exact)
        .define("EXACT_VALUE", exact == DType::F32 ? "value" : "element")
        .define("IS_FLOAT", isFloat(desc.dtype) ? 1 : 0)
        .define("STEP", step)
        .include("view/region.cl")
        .include("view/summarize.cl");
    Launch launch = reductionLaunch(walk, device);
    launch.source = source.text();
    launch.kernel = "summarize";
    launch.arguments.insert(launch.arguments.end(),
                            {KernelArgument::value(encodeElement(exact, limitsOf(desc.dtype).low)),
                             KernelArgument::value(encodeElement(exact, limitsOf(desc.dtype).high)),
                             KernelArgument::value(std::ldexp(1.0F, -exponent))});
    const std::int64_t partials = launch.items[0] * launch.items[1] * launch.items[2];
    launch.items[2] /= std::max<std::int64_t>(step, 1);
    return {{{std::move(launch)}}, partials * static_cast<std::int64_t>(sizeof(Partial))};
}

Summary mergeSummary(const TensorDesc& desc, const Region& region, int exponent,
                     std::span<const std::byte> partials) {
    const DType exact = exactType(desc.dtype);
    const double unit = std::ldexp(1.0, exponent);
    const auto count = static_cast<std::int64_t>(partials.size() / sizeof(Partial));
    Summary summary{std::vector<Statistics>(region.size.c)};
    for (std::int64_t i = 0; i < count; ++i) {
        const auto part = loadAs<Partial>(partials.data(), i);
        const double distance = part.count > 0 ? static_cast<double>(part.sum) / part.count : 0;
        summary.channels[i / (count / region.size.c)].merge(
            {.count = part.count,
             .min = loadElement(exact, part.minAndMax.data(), 0),
             .max = loadElement(exact, part.minAndMax.data(), 1),
             .mean = (part.pivot + distance) * unit,
             .spread = std::max(0.0, part.squares - distance * part.sum) * unit * unit,
             .atLimits = part.atLimits,
             .nans = part.nans,
             .infinities = part.infinities});
    }
    return summary;
}

int exponentFor(const Summary& summary) {
    constexpr int kSafeExponent = 40;
    const double magnitude = summary.total().magnitude();
    if (magnitude == 0 || std::abs(std::ilogb(magnitude)) < kSafeExponent) {
        return 0;
    }
    return std::clamp(std::ilogb(magnitude), -120, 120);
}

Query histogramPlan(const TensorDesc& desc, const Region& region, const Interval& range,
                    const DeviceTraits& device) {
    Launch launch = reductionLaunch({desc, region}, device);
    ProgramSource source(desc, desc);
    launch.source = source.define("BINS", Histogram::kBins)
                        .define("GROUP", launch.group[0])
                        .include("view/region.cl")
                        .include("view/histogram.cl")
                        .text();
    launch.kernel = "histogram";
    const Binning binning(range);
    launch.arguments.insert(launch.arguments.end(),
                            {KernelArgument::value(binning.halfLow), KernelArgument::value(binning.scale)});
    const std::int64_t counts = launch.items[1] * launch.items[2] * Histogram::kBins;
    return {{{std::move(launch)}}, counts * static_cast<std::int64_t>(sizeof(std::uint32_t))};
}

Histogram mergeHistogram(const Region& region, const Interval& range, std::span<const std::byte> partials) {
    const auto count = static_cast<std::int64_t>(partials.size() / sizeof(std::uint32_t));
    Histogram result{range};
    result.channels.resize(region.size.c);
    for (std::int64_t i = 0; i < count; ++i) {
        result.channels[i / (count / region.size.c)][i % Histogram::kBins] +=
            loadAs<std::uint32_t>(partials.data(), i);
    }
    return result;
}

}  // namespace tl
