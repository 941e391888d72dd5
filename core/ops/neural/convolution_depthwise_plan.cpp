// How a Convolution with one filter for each channel runs on a GPU. conv2d_depthwise_tiles.cl explains the
// terms.
#include "core/ops/common/divisor.h"
#include "core/ops/neural/convolution_launch.h"

namespace tl {
namespace {

// An item is a work-item's columns and rows.
constexpr std::string_view kDepthwiseTiles = "depthwise_tiles";
constexpr int kTileChannels = 2;

std::int64_t itemsFor(const Dims& size, const Schedule& schedule) {
    return size.n * divideUp(size.h, schedule.item[1]) * divideUp(size.w, schedule.item[0]) *
           (size.c / kTileChannels);
}

bool suitsTiles(const Convolution& layer) {
    // The kernel's loops are unrolled.
    constexpr int kLargestSide = 7;
    const ConvolutionSettings& settings = layer.settings();
    const ConvolutionWeights& weights = settings.weights;
    return weights.inputs == 1 && weights.outputs == settings.groups &&
           weights.outputs % kTileChannels == 0 && isFloat(layer.input().dtype) &&
           layer.input().layout.order().ends_with("wc") && !settings.sumsInHalf &&
           std::max(weights.height, weights.width) <= kLargestSide &&
           settings.strides.x == settings.strides.y && settings.strides.x <= 2 &&
           std::max(settings.dilations.x, settings.dilations.y) == 1 &&
           std::max(layer.input().elementCount(), layer.output().elementCount()) <= kLargestNarrowIndex;
}

KernelArgument weightsByTap(const ConvolutionWeights& weights) {
    return KernelArgument::packedOnce(weights.digest.then("by tap"), [weights] {
        std::vector<float> ordered(weights.values().size());
        for (std::int64_t i = 0; i < std::ssize(ordered); ++i) {
            ordered[i % weights.taps() * weights.outputs + i / weights.taps()] = weights.values()[i];
        }
        return KernelArgument::constants(ordered).bytes;
    });
}

}  // namespace

std::vector<Schedule> depthwiseTileSchedules(const Convolution& layer, const DeviceTraits& device) {
    constexpr int kGroup = 128;
    if (device.isCpu || !suitsTiles(layer)) {
        return {};
    }
    std::vector<Schedule> all;
    for (const std::array<int, 2> item : {std::array{4, 4}, {4, 2}, {2, 2}, {7, 2}, {4, 7}}) {
        all.push_back({kDepthwiseTiles, {std::min(kGroup, device.maxGroupSize), 1}, item});
    }
    // A large tile shares more of its reads. But its window must fit in registers, and a small layer needs
    // small tiles to fill the device.
    const ConvolutionSettings& settings = layer.settings();
    std::ranges::stable_partition(all, [&](const Schedule& each) {
        constexpr std::int64_t kMostRegisters = 140;
        constexpr std::int64_t kEnoughItemsEach = 128;
        const std::int64_t window =
            std::int64_t{(each.item[0] - 1) * settings.strides.x + settings.weights.width} *
            ((each.item[1] - 1) * settings.strides.y + settings.weights.height);
        const bool fits =
            window * sizeOf(layer.input().dtype) / 2 + kTileChannels * settings.weights.taps() <=
            kMostRegisters;
        return each.item == std::array{2, 2} ||
               (fits && itemsFor(layer.output().size, each) >= kEnoughItemsEach * device.computeUnits);
    });
    return all;
}

bool usesDepthwiseTiles(const Schedule& schedule) {
    return schedule.variant == kDepthwiseTiles;
}

DevicePlan depthwiseTilePlan(const Convolution& layer, const Schedule& schedule, const Tile& in,
                             const Tile& out, const Epilogue& epilogue) {
    const ConvolutionSettings& settings = layer.settings();
    const auto [columns, rows] = schedule.item;
    const Dims& size = out.region.size;
    ProgramSource source = convolutionSource(layer, schedule, kTileChannels);
    epilogue.includeIn(source, false);
    source.define("HEIGHT", settings.weights.height)
        .define("WIDTH", settings.weights.width)
        .define("STRIDE", settings.strides.x)
        .define("COLUMNS", columns)
        .define("ROWS", rows)
        .include("common/divisor.cl")
        .include("neural/conv2d/conv2d_depthwise_tiles.cl");
    Launch launch =
        rowLaunch(source, "conv2d_depthwise_tiles", schedule, in, out,
                  {weightsByTap(settings.weights), KernelArgument::constants(settings.bias),
                   geometryOf(layer, true), KernelArgument::value(Divisor::of(divideUp(size.h, rows))),
                   KernelArgument::value(Divisor::of(divideUp(size.w, columns)))});
    launch.items = {itemsFor(size, schedule), 1, 1};
    launch.stridesAcross = false;
    epilogue.addTo(launch);
    return {{std::move(launch)}};
}

}  // namespace tl
