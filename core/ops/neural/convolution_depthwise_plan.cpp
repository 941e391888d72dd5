// How a Convolution with one filter for each channel runs on a GPU. conv2d_depthwise_tiles.cl explains the
// terms.
#include "core/ops/common/divisor.h"
#include "core/ops/neural/convolution_launch.h"

namespace tl {
namespace {

// An item is a work-item's columns and rows.
constexpr std::string_view kDepthwiseTiles = "depthwise_tiles";
constexpr int kTileChannels = 2;
/// A filter of up to this many taps waits for memory, and a larger one for its arithmetic.
constexpr std::int64_t kMostLightTaps = 9;

using TileSize = std::array<int, 2>;
constexpr TileSize kSmallestTile{2, 2};

std::int64_t itemsFor(const Dims& size, const TileSize& tile) {
    return size.n * divideUp(size.h, tile[1]) * divideUp(size.w, tile[0]) * (size.c / kTileChannels);
}

/// With the outputs past the edges, which are summed and not stored.
std::int64_t areaCoveredBy(const TileSize& tile, const Dims& size) {
    return roundUp(size.w, tile[0]) * roundUp(size.h, tile[1]);
}

/// Best first, where they fit. A heavy filter gains most from shared reads, and a light one from many
/// work-items in flight. At a stride of 2, neighbouring windows have little to share.
std::vector<TileSize> tilesFor(const ConvolutionSettings& settings) {
    if (settings.weights.taps() > kMostLightTaps) {
        return {{4, 4}, {2, 7}, {4, 2}, kSmallestTile, {7, 2}, {4, 7}};
    }
    if (settings.strides.x > 1) {
        return {kSmallestTile, {4, 2}, {4, 4}, {2, 7}, {7, 2}, {4, 7}};
    }
    return {{2, 7}, {4, 4}, {4, 2}, kSmallestTile, {7, 2}, {4, 7}};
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
    const ConvolutionSettings& settings = layer.settings();
    const Dims& size = layer.output().size;
    std::vector<Schedule> all;
    for (const TileSize& item : tilesFor(settings)) {
        all.push_back({kDepthwiseTiles, {std::min(kGroup, device.maxGroupSize), 1}, item});
    }
    // A tile's window must fit in registers, and a small layer needs small tiles to fill the device.
    std::ranges::stable_partition(all, [&](const Schedule& each) {
        constexpr std::int64_t kMostRegisters = 140;
        constexpr std::int64_t kEnoughItemsEach = 128;
        const std::int64_t window =
            std::int64_t{(each.item[0] - 1) * settings.strides.x + settings.weights.width} *
            ((each.item[1] - 1) * settings.strides.y + settings.weights.height);
        const bool fits =
            window * sizeOf(layer.input().dtype) / 2 + kTileChannels * settings.weights.taps() <=
            kMostRegisters;
        const bool wastesLittle =
            10 * areaCoveredBy(each.item, size) <= 11 * areaCoveredBy(kSmallestTile, size);
        return each.item == kSmallestTile ||
               (fits && wastesLittle && itemsFor(size, each.item) >= kEnoughItemsEach * device.computeUnits);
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
    constexpr std::int64_t kMostCachedBytes = 16 << 20;
    const bool streams =
        settings.weights.taps() <= kMostLightTaps && in.desc().byteCount() > kMostCachedBytes;
    source.define("STREAMS", streams ? 1 : 0)
        .define("HEIGHT", settings.weights.height)
        .define("WIDTH", settings.weights.width)
        .define("STRIDE", settings.strides.x)
        .define("COLUMNS", columns)
        .define("ROWS", rows)
        .define("OUTPUT_PITCH", out.slot ? out.slot->pitch : size.c)
        .include("common/divisor.cl")
        .include("neural/conv2d/conv2d_depthwise_tiles.cl");
    Launch launch =
        rowLaunch(source, "conv2d_depthwise_tiles", schedule, in, out,
                  {weightsByTap(settings.weights), KernelArgument::constants(settings.bias),
                   geometryOf(layer, true), KernelArgument::value(Divisor::of(divideUp(size.h, rows))),
                   KernelArgument::value(Divisor::of(divideUp(size.w, columns)))});
    launch.items = {itemsFor(size, schedule.item), 1, 1};
    launch.stridesAcross = false;
    epilogue.addTo(launch);
    return {{std::move(launch)}};
}

}  // namespace tl
