// How a Convolution with one filter for each channel runs on a GPU. conv2d_depthwise_tiles.cl explains the
// terms.
#include "core/ops/common/divisor.h"
#include "core/ops/neural/convolution_launch.h"

namespace tl {
namespace {

// An item is a work-item's columns and rows. The variant says how many channels it takes.
constexpr std::string_view kDepthwisePairs = "depthwise_pairs";
constexpr std::string_view kDepthwiseFours = "depthwise_fours";

int channelsOf(const Schedule& schedule) {
    return schedule.variant == kDepthwisePairs ? 2 : 4;
}

std::int64_t itemsFor(const Dims& size, const Schedule& schedule) {
    return size.n * divideUp(size.h, schedule.item[1]) * divideUp(size.w, schedule.item[0]) *
           (size.c / channelsOf(schedule));
}

bool suitsTiles(const Convolution& layer) {
    // The kernel's loops are unrolled.
    constexpr int kLargestSide = 7;
    const ConvolutionSettings& settings = layer.settings();
    const ConvolutionWeights& weights = settings.weights;
    return weights.inputs == 1 && weights.outputs == settings.groups && weights.outputs % 2 == 0 &&
           isFloat(layer.input().dtype) && layer.input().layout.order().ends_with("wc") &&
           !settings.sumsInHalf && std::max(weights.height, weights.width) <= kLargestSide &&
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
    for (const std::string_view variant : {kDepthwisePairs, kDepthwiseFours}) {
        for (const std::array<int, 2> item :
             {std::array{4, 4}, {7, 4}, {7, 2}, {4, 2}, {2, 2}, {4, 7}, {7, 7}, {2, 1}}) {
            const Schedule schedule{variant, {std::min(kGroup, device.maxGroupSize), 1}, item};
            if (layer.output().size.c % channelsOf(schedule) == 0 &&
                channelsOf(schedule) * item[0] * item[1] * layer.settings().weights.taps() < 2500) {
                all.push_back(schedule);
            }
        }
    }
    return all;
}

bool usesDepthwiseTiles(const Schedule& schedule) {
    return schedule.variant == kDepthwisePairs || schedule.variant == kDepthwiseFours;
}

DevicePlan depthwiseTilePlan(const Convolution& layer, const Schedule& schedule, const Tile& in,
                             const Tile& out, const Epilogue& epilogue) {
    const ConvolutionSettings& settings = layer.settings();
    const auto [columns, rows] = schedule.item;
    const Dims& size = out.region.size;
    ProgramSource source = convolutionSource(layer, schedule, channelsOf(schedule));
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
