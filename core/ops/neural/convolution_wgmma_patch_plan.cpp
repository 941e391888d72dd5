// How a network's first layer runs on Hopper's wgmma. conv2d_wgmma_patch.cl explains the terms.
#include "core/ops/neural/convolution_wgmma.h"
#include "core/tensor/half.h"

namespace tl {
namespace {

constexpr std::string_view kWgmmaPatch = "wgmma_patch";
constexpr int kPixelHalves = 4;
constexpr int kTileWidth = 8;

/// The weights as the kernel keeps them: for each 64 halves of a filter, a line for each output channel.
KernelArgument weightLines(const ConvolutionWeights& weights) {
    const int rowHalves = (weights.width + 1) * kPixelHalves;
    std::vector<std::uint16_t> halves(roundUp(std::int64_t{weights.height} * rowHalves, kLineHalves) *
                                      kProductHeight);
    for (std::int64_t i = 0; i < std::ssize(weights.values()); ++i) {
        const std::int64_t output = i / weights.taps();
        const std::int64_t tap = i % weights.taps() / weights.inputs;
        const std::int64_t half =
            tap / weights.width * rowHalves + tap % weights.width * kPixelHalves + i % weights.inputs;
        halves[placeInLines(half / kLineHalves * kProductHeight + output, half % kLineHalves)] =
            toHalf(weights.values()[i]);
    }
    return KernelArgument::constants(halves);
}

KernelArgument packedWeights(const ConvolutionWeights& weights) {
    return KernelArgument::packedOnce(weights.digest.then("patch lines"),
                                      [=] { return weightLines(weights).bytes; });
}

}  // namespace

std::vector<Schedule> wgmmaPatchSchedules(const Convolution& layer, const DeviceTraits& device) {
    constexpr int kMostRows = 7;
    const ConvolutionSettings& settings = layer.settings();
    const ConvolutionWeights& weights = settings.weights;
    // With fewer outputs, most of each product would be wasted.
    const bool suitsChannels = weights.inputs <= kPixelHalves && weights.outputs > kProductHeight / 2 &&
                               weights.outputs <= kProductHeight;
    const bool suitsTaps = (weights.width == 3 || weights.width == 7) && weights.height <= kMostRows &&
                           settings.strides.x == settings.strides.y && settings.strides.x <= 2 &&
                           settings.dilations.x == 1 && settings.dilations.y == 1;
    if (!device.hasWgmma || !suitsChannels || !suitsTaps || hasBatchInnermost(layer.output())) {
        return {};
    }
    // The warpgroups of a group, and the pixels of a tile. More of either would run out of registers.
    constexpr std::array<std::array<int, 2>, 3> kArrangements{{{4, 128}, {3, 128}, {6, 64}}};
    std::vector<Schedule> all;
    for (const auto [warpgroups, pixels] : kArrangements) {
        all.push_back({kWgmmaPatch, {kWarpgroup, warpgroups}, {kProductHeight, pixels}});
        all.back().persistentGroups = device.computeUnits;
    }
    return all;
}

bool usesWgmmaPatch(const Schedule& schedule) {
    return schedule.variant == kWgmmaPatch;
}

DevicePlan wgmmaPatchPlan(const Convolution& layer, const Schedule& schedule, const Tile& in, const Tile& out,
                          const Epilogue& epilogue) {
    ProgramSource source = wgmmaSource(layer, schedule, epilogue);
    source.define("STRIDE", layer.settings().strides.x)
        .define("WARPGROUPS", schedule.group[1])
        .define("IMAGES", 1)
        .include("neural/conv2d/conv2d_four_channels.cl")
        .include("neural/conv2d/conv2d_wgmma_patch.cl");
    const Dims& size = out.region.size;
    const std::int64_t tiles =
        size.n * divideUp(size.h, schedule.item[1] / kTileWidth) * divideUp(size.w, kTileWidth);
    Launch launch = rowLaunch(source, "conv2d_wgmma_patch", schedule, in, out,
                              {packedWeights(layer.settings().weights), paddedBias(layer, kProductHeight),
                               geometryOf(layer), KernelArgument::count(tiles)});
    launch.items = {std::min<std::int64_t>(tiles, schedule.persistentGroups) * kWarpgroup, schedule.group[1],
                    1};
    epilogue.addTo(launch);
    return {{std::move(launch)}};
}

}  // namespace tl
