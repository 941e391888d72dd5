// How a Convolution runs on Hopper's wgmma. conv2d_wgmma.cl explains the terms.
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "core/ops/common/divisor.h"
#include "core/ops/neural/convolution_wgmma.h"
#include "core/tensor/half.h"

namespace tl {
namespace {

// In both, a group is warpgroups one above the other, of which the last loads. An item is the group's output
// channels and one consumer's pixels. The stages are those of the weights.
constexpr std::string_view kHalo = "wgmma_halo";
constexpr std::string_view kGather = "wgmma_gather";

/// The spare positions after each row or column of outputs. Where the taps reach only padding there, the next
/// one's leading padding serves instead.
std::int64_t sparePositions(std::int64_t inputs, std::int64_t outputs, int taps, int leadingPad) {
    const std::int64_t reach = taps - 1;
    const std::int64_t trailingPad = outputs + reach - leadingPad - inputs;
    return reach - std::clamp<std::int64_t>(std::min<std::int64_t>(leadingPad, trailingPad), 0, reach);
}

/// The order in which tiles take the pixels of some output rows.
struct Raster {
    std::int64_t images;
    std::int64_t strips = 1;
    std::int64_t stripWidth;
    std::int64_t rows;
    std::int64_t columns;

    Raster(const Convolution& layer, const Dims& size, bool hasHalo)
        : images(size.n), stripWidth(size.w), rows(size.h), columns(size.w) {
        // A wider strip has a longer halo, and a narrower one spends more of its sums on spare columns.
        constexpr int kWidestStrip = 64;
        if (!hasHalo) {
            return;
        }
        const ConvolutionSettings& settings = layer.settings();
        const ConvolutionWeights& weights = settings.weights;
        const Dims& input = layer.input().size;
        strips = divideUp(size.w, kWidestStrip);
        stripWidth = divideUp(size.w, strips);
        columns =
            stripWidth + (strips == 1 ? sparePositions(input.w, size.w, weights.width, settings.pads.left)
                                      : weights.width - 1);
        rows += size.h == layer.output().size.h
                    ? sparePositions(input.h, size.h, weights.height, settings.pads.top)
                    : weights.height - 1;
    }

    std::int64_t positions() const { return images * strips * rows * columns; }
};

/// The sizes that follow from a schedule. They are the same for every tile of the step.
struct Tiling {
    bool hasHalo;
    int consumers;
    int block;
    int productWidth;
    int pixels;
    int taps;
    std::int64_t slices;
    /// The input channels in a line. Slices are as even as they can be, so that few products sum only zeros.
    std::int64_t slice;
    std::int64_t sliceLines;
    int stageSlices = 1;
    int pixelStages;
    int weightStages;

    Tiling(const Convolution& layer, const Schedule& schedule)
        : hasHalo(schedule.variant == kHalo),
          consumers(schedule.group[1] - 1),
          block(schedule.item[0]),
          productWidth(schedule.item[1]),
          pixels(productWidth * consumers * kProductHeight / block),
          taps(layer.settings().weights.height * layer.settings().weights.width),
          slices(divideUp(layer.input().size.c, kLineHalves)),
          slice(roundUp(divideUp(layer.input().size.c, slices), 16)),
          sliceLines(pixels),
          pixelStages(hasHalo ? 2 : schedule.inFlight),
          weightStages(schedule.inFlight) {
        if (hasHalo) {
            const ConvolutionWeights& weights = layer.settings().weights;
            const std::int64_t columns = Raster(layer, layer.output().size, true).columns;
            sliceLines += roundUp((weights.height - 1) * columns + weights.width - 1, 8);
            return;
        }
        // Four stages of this many lines fit in local memory. A layer's only stage would overlap with
        // nothing.
        constexpr int kMostStageLines = 384;
        for (const int count : {2, 4}) {
            if (slices % count == 0 && slices * taps > count && count * (pixels + block) <= kMostStageLines) {
                stageSlices = count;
            }
        }
    }

    std::int64_t tiles(const Convolution& layer, const Raster& raster) const {
        return divideUp(raster.positions(), pixels) * divideUp(layer.output().size.c, block);
    }

    /// The size of the kernel's Buffers.
    std::int64_t localBytes() const {
        constexpr std::int64_t kTurningLines = 64;
        const std::int64_t lines =
            stageSlices * (pixelStages * sliceLines + std::int64_t{weightStages} * block) +
            consumers * kTurningLines;
        return lines * 2 * kLineHalves + std::int64_t{pixelStages + weightStages} * kMbarrierPairBytes;
    }
};

/// The cycles of the busiest multiprocessor, less those that every schedule takes. The factors are fitted to
/// times measured on an H200.
double estimatedCycles(const Convolution& layer, const Schedule& schedule) {
    const Tiling tiling(layer, schedule);
    const auto lines = static_cast<double>(tiling.sliceLines);
    const double columns = tiling.consumers * tiling.productWidth;
    const double multiplying = columns * static_cast<double>(tiling.slice) / 32;
    const double fetching = 1.5 * tiling.block + 2.5 * lines / (tiling.hasHalo ? tiling.taps : 1);
    const double storing = 300 + 3 * columns;
    const double firstFetch = 4 * lines;
    const double tile =
        static_cast<double>(tiling.slices * tiling.taps) * std::hypot(multiplying, fetching) + storing;
    const std::int64_t tiles = tiling.tiles(layer, Raster(layer, layer.output().size, tiling.hasHalo));
    return firstFetch + static_cast<double>(divideUp(tiles, schedule.persistentGroups)) * tile;
}

std::vector<std::string_view> variantsFor(const Convolution& layer) {
    const ConvolutionSettings& settings = layer.settings();
    const bool canShareHalo =
        settings.weights.height * settings.weights.width > 1 &&
        std::max({settings.strides.y, settings.strides.x, settings.dilations.y, settings.dilations.x}) == 1 &&
        Raster(layer, layer.output().size, true).positions() <= kLargestNarrowIndex / 2;
    return canShareHalo ? std::vector{kHalo, kGather} : std::vector{kGather};
}

/// The weights as the kernel streams them: for each block and step, a swizzled line for each output channel.
KernelArgument weightLines(const ConvolutionWeights& weights, const Tiling& tiling) {
    const std::int64_t steps = tiling.slices * tiling.taps;
    const std::vector<float>& values = weights.values();
    std::vector<std::uint16_t> halves(roundUp(weights.outputs, tiling.block) * steps * kLineHalves);
    for (std::int64_t output = 0; output < weights.outputs; ++output) {
        for (std::int64_t step = 0; step < steps; ++step) {
            const std::int64_t tap = tiling.hasHalo ? step % tiling.taps : step / tiling.slices;
            const std::int64_t first =
                (tiling.hasHalo ? step / tiling.taps : step % tiling.slices) * tiling.slice;
            const std::int64_t line =
                (output / tiling.block * steps + step) * tiling.block + output % tiling.block;
            for (std::int64_t i = 0; i < std::min(tiling.slice, weights.inputs - first); ++i) {
                halves[placeInLines(line, i)] =
                    toHalf(values[(output * tiling.taps + tap) * weights.inputs + first + i]);
            }
        }
    }
    return KernelArgument::constants(halves);
}

KernelArgument packedWeights(const ConvolutionWeights& weights, const Tiling& tiling) {
    const std::string order = fmt::format("lines {} {} {} {} {}", tiling.block, tiling.slice, tiling.slices,
                                          tiling.taps, tiling.hasHalo);
    return KernelArgument::packedOnce(weights.digest.then(order),
                                      [=] { return weightLines(weights, tiling).bytes; });
}

}  // namespace

ProgramSource wgmmaSource(const Convolution& layer, const Schedule& schedule, const Epilogue& epilogue) {
    const auto [block, productWidth] = schedule.item;
    ProgramSource source = tensorCoreSource(layer, schedule, block, epilogue, 8);
    includeWarpgroups(source, productWidth);
    return source.include("neural/conv2d/conv2d_wgmma_store.cl");
}

std::vector<Schedule> wgmmaSchedules(const Convolution& layer, const DeviceTraits& device) {
    constexpr std::size_t kMostSchedules = 10;
    constexpr int kFewestStages = 3;
    constexpr int kMostStages = 6;
    // The output channels and the consumers of a group.
    constexpr std::array<std::array<int, 2>, 3> kArrangements{{{64, 1}, {64, 2}, {128, 2}}};
    // Tiles run along the rows of an image, so their stores would be scattered with the batch innermost.
    if (!device.hasWgmma || layer.input().size.c <= 4 || hasBatchInnermost(layer.output())) {
        return {};
    }
    std::multimap<double, Schedule> byTime;
    for (const std::string_view variant : variantsFor(layer)) {
        for (const auto [block, consumers] : kArrangements) {
            for (int width = 32; width <= 256; width += 16) {
                Schedule schedule{variant, {kWarpgroup, consumers + 1}, {block, width}, kMostStages};
                schedule.persistentGroups = device.computeUnits;
                while (schedule.inFlight >= kFewestStages &&
                       Tiling(layer, schedule).localBytes() > device.tensorCoreLocalBytes) {
                    --schedule.inFlight;
                }
                if (schedule.inFlight >= kFewestStages) {
                    byTime.emplace(estimatedCycles(layer, schedule), schedule);
                }
            }
        }
    }
    std::vector<Schedule> all;
    for (auto entry = byTime.begin(); entry != byTime.end() && all.size() < kMostSchedules; ++entry) {
        all.push_back(entry->second);
    }
    return all;
}

bool usesWgmma(const Schedule& schedule) {
    return schedule.variant == kHalo || schedule.variant == kGather;
}

DevicePlan wgmmaPlan(const Convolution& layer, const Schedule& schedule, const Tile& in, const Tile& out,
                     const Epilogue& epilogue) {
    const ConvolutionWeights& weights = layer.settings().weights;
    const Tiling tiling(layer, schedule);
    ProgramSource source = wgmmaSource(layer, schedule, epilogue);
    source.define("TILE_PIXELS", tiling.pixels)
        .define("PITCH", pitchOf(layer.input()))
        .define("SLICE", tiling.slice)
        .define("HAS_HALO", tiling.hasHalo ? 1 : 0)
        .define("SLICE_LINES", tiling.sliceLines)
        .define("STAGE_SLICES", tiling.stageSlices)
        .define("PIXEL_STAGES", tiling.pixelStages)
        .define("WEIGHT_STAGES", tiling.weightStages)
        .include("common/divisor.cl")
        .include("neural/conv2d/conv2d_wgmma.cl");

    struct KernelRaster {
        Divisor columns;
        Divisor rows;
        Divisor strips;
        std::int32_t stripWidth;
        std::int32_t tiles;
    };
    const Raster raster(layer, out.region.size, tiling.hasHalo);
    const std::int64_t tiles = tiling.tiles(layer, raster);
    const KernelRaster order{Divisor::of(raster.columns), Divisor::of(raster.rows),
                             Divisor::of(raster.strips), static_cast<std::int32_t>(raster.stripWidth),
                             static_cast<std::int32_t>(tiles)};
    const bool repacks = needsRepacking(layer.input());
    Launch launch = rowLaunch(source, "conv2d_wgmma", schedule, repacks ? repacked(in) : in, out,
                              {packedWeights(weights, tiling), paddedBias(layer, tiling.block),
                               geometryOf(layer), KernelArgument::value(order)});
    launch.items = {std::min<std::int64_t>(tiles, schedule.persistentGroups) * kWarpgroup, schedule.group[1],
                    1};
    epilogue.addTo(launch);
    return repacks ? afterRepacking(in, std::move(launch)) : DevicePlan{{std::move(launch)}};
}

}  // namespace tl
