// Which of NVIDIA's tensor-core kernels suit a Convolution, and how it runs on those that use mma.sync.
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "core/ops/neural/convolution_launch.h"
#include "core/ops/neural/convolution_wgmma.h"
#include "core/tensor/half.h"

namespace tl {
namespace {

// In each, a group is warps of 32 across and down, and an item is a warp's output channels and pixels.
constexpr std::string_view kPatch = "tensor_patch";
constexpr std::string_view kWindow = "tensor_window";
constexpr std::string_view kTensorGemm = "tensor_gemm";
constexpr int kWarp = 32;
constexpr int kTileDepth = 64;

int warpsAcross(const Schedule& schedule) {
    return schedule.group[0] / kWarp;
}

/// The output channels that a group sums at once.
int blockOf(const Schedule& schedule) {
    return schedule.item[0] * (schedule.variant == kTensorGemm ? warpsAcross(schedule) : 1);
}

/// The RUN of conv2d_tensor_common.cl.
int runOf(const Schedule& schedule) {
    return std::gcd(schedule.item[0], 32) / 4;
}

/// What a group of the patch or the window kernel computes, and what it reads for that.
struct Patch {
    int images;
    int slots;
    /// Rows and columns.
    Pair outputs;
    std::int64_t height;
    std::int64_t width;

    Patch(const Convolution& layer, const Schedule& schedule)
        : images(hasBatchInnermost(layer.input()) ? 16 : 1),
          slots(images == 1 ? 1 : 20),
          outputs{schedule.group[1] * schedule.item[1] / 16, 16 / images * warpsAcross(schedule)} {
        const ConvolutionSettings& settings = layer.settings();
        const auto span = [](std::int64_t count, int stride, std::int64_t taps, int dilation) {
            return (count - 1) * stride + (taps - 1) * dilation + 1;
        };
        height = span(outputs.y, settings.strides.y, settings.weights.height, settings.dilations.y);
        width = span(outputs.x, settings.strides.x, settings.weights.width, settings.dilations.x);
    }

    std::int64_t bytes() const { return height * width * slots * 8; }
};

std::int64_t depthTiles(const Convolution& layer) {
    const ConvolutionWeights& weights = layer.settings().weights;
    return divideUp(pitchOf(layer.input()) * weights.height * weights.width, kTileDepth);
}

std::vector<Schedule> patchSchedules(const Convolution& layer, const DeviceTraits& device) {
    const ConvolutionSettings& settings = layer.settings();
    const int channels = static_cast<int>(std::min<std::int64_t>(roundUp(settings.weights.outputs, 16), 32));
    std::vector<Schedule> all = variationsOf({kPatch, {}, {channels, 0}}, device,
                                             {{32, 4}, {64, 2}, {128, 1}, {32, 8}, {128, 2}}, {64, 128, 32});
    if (settings.weights.outputs > 32) {
        const std::vector<Schedule> wide =
            variationsOf({kPatch, {}, {64, 0}}, device,
                         hasBatchInnermost(layer.input())
                             ? std::vector<std::array<int, 2>>{{128, 2}, {128, 1}, {64, 2}, {256, 1}}
                             : std::vector<std::array<int, 2>>{{32, 4}, {32, 8}},
                         {32, 64});
        all.insert(all.begin(), wide.begin(), wide.end());
    }
    std::erase_if(all, [&](const Schedule& schedule) {
        return Patch(layer, schedule).bytes() > device.localBytes - 1024;
    });
    return all;
}

/// The products of 16 taps that conv2d_tensor_window.cl takes.
std::int64_t windowSteps(const ConvolutionWeights& weights) {
    return divideUp(weights.taps(), 16);
}

std::vector<Schedule> windowSchedules(const Convolution& layer, const DeviceTraits& device) {
    // The kernel's loop is unrolled.
    constexpr int kMostSteps = 64;
    const ConvolutionSettings& settings = layer.settings();
    const ConvolutionWeights& weights = settings.weights;
    if (!layer.input().hasChannelsInnermost() || weights.inputs % 8 != 0 || weights.inputs > 64 ||
        weights.height * weights.width == 1 || windowSteps(weights) > kMostSteps ||
        std::max({settings.strides.y, settings.strides.x, settings.dilations.y, settings.dilations.x}) > 1) {
        return {};
    }
    const auto channels =
        static_cast<int>(roundUp(divideUp(weights.outputs, divideUp(weights.outputs, 64)), 8));
    // With more sums than 96, too few warps fit on a multiprocessor.
    std::vector<Schedule> all =
        variationsOf({kWindow, {}, {channels, 0}}, device, {{32, 2}, {32, 4}},
                     channels > 48 ? std::vector{48, 64, 32} : std::vector{64, 48, 32});
    std::erase_if(all, [&](const Schedule& schedule) {
        const Patch window(layer, schedule);
        return window.height * window.width * 16 * (weights.inputs / 8 | 1) > device.localBytes;
    });
    return all;
}

/// Cycles on one multiprocessor, from what limits a tile: the tensor cores, local memory or the L2 cache.
double estimatedCycles(const Convolution& layer, const Schedule& schedule, const DeviceTraits& device) {
    const int pixels = schedule.item[1] * schedule.group[1];
    const int block = blockOf(schedule);
    const int warps = warpsAcross(schedule) * schedule.group[1];
    const double multiplying = pixels * block / 22.0;
    const double reading = warps * (schedule.item[0] + schedule.item[1]) + pixels + block;
    const double fetching = 3.0 * (pixels + block);
    const double tile = std::hypot(multiplying, reading, fetching);
    const Dims& size = layer.output().size;
    const std::int64_t groups = divideUp(size.n * size.h * size.w, pixels) * divideUp(size.c, block);
    return static_cast<double>(divideUp(groups, device.computeUnits) * (depthTiles(layer) + 2)) * tile;
}

std::vector<Schedule> gemmSchedules(const Convolution& layer, const DeviceTraits& device) {
    constexpr std::size_t kMostTiles = 10;
    std::multimap<double, Schedule> byTime;
    for (const int channels : {32, 48, 64, 112}) {
        for (const Schedule& schedule : variationsOf({kTensorGemm, {}, {channels, 0}}, device,
                                                     {{32, 4}, {64, 2}, {64, 4}, {128, 2}}, {32, 48, 64})) {
            // A work-item has room for 128 sums.
            if (schedule.item[0] * schedule.item[1] <= 128 * kWarp) {
                byTime.emplace(estimatedCycles(layer, schedule, device), schedule);
            }
        }
    }
    std::vector<Schedule> all;
    std::size_t tiles = 0;
    for (auto entry = byTime.begin(); entry != byTime.end() && tiles < kMostTiles; ++entry) {
        Schedule schedule = entry->second;
        const std::int64_t pixels = std::int64_t{schedule.item[1]} * schedule.group[1];
        const std::int64_t fitting =
            (device.tensorCoreLocalBytes - 4 * pixels) / ((pixels + blockOf(schedule)) * 2 * kTileDepth);
        // Two small groups on a multiprocessor fill each other's pauses, which is worth more than a deep
        // ring.
        const std::int64_t usual =
            warpsAcross(schedule) * schedule.group[1] > 4 ? 3 : std::clamp<std::int64_t>(fitting / 2, 2, 3);
        for (const std::int64_t stages : {usual, 5 - usual, std::int64_t{4}}) {
            if (stages <= fitting) {
                schedule.inFlight = static_cast<int>(stages);
                all.push_back(schedule);
            }
        }
        tiles += fitting >= 2 ? 1 : 0;
    }
    return all;
}

/// The weights as conv2d_tensor_common.cl describes them, for `steps` products of 16 taps each.
KernelArgument fragmentsOf(const ConvolutionWeights& weights, const Schedule& schedule, std::int64_t pitch,
                           std::int64_t steps) {
    const int block = blockOf(schedule);
    const int run = runOf(schedule);
    const std::int64_t padded = roundUp(block, 16);
    std::vector<std::uint16_t> halves(divideUp(weights.outputs, block) * padded * steps * 16);
    for (std::int64_t i = 0; i < std::ssize(halves); ++i) {
        const std::int64_t element = i % 2;
        const std::int64_t word = i / 2 % 2;
        const std::int64_t lane = i / 8 % kWarp;
        const std::int64_t tile = i / 256 % (padded / 16) * 2 + i / 4 % 2;
        const std::int64_t step = i / 16 / padded % steps;
        const std::int64_t column = lane / 4;
        const std::int64_t output = i / 16 / padded / steps * block +
                                    (tile / (run / 2) * 4 + column / 2) * run + tile % (run / 2) * 2 +
                                    column % 2;
        const std::int64_t tap =
            16 * step + element +
            (schedule.variant == kPatch ? lane % 4 * 4 + word * 2 : lane % 4 * 2 + word * 8);
        if (output < weights.outputs && tap % pitch < weights.inputs &&
            tap / pitch < weights.taps() / weights.inputs) {
            halves[i] = toHalf(
                weights.values()[output * weights.taps() + tap / pitch * weights.inputs + tap % pitch]);
        }
    }
    return KernelArgument::constants(halves);
}

KernelArgument packedWeights(const ConvolutionWeights& weights, const Schedule& schedule, std::int64_t pitch,
                             std::int64_t steps) {
    const std::string order = fmt::format("fragments {} {} {} {} {}", schedule.variant, blockOf(schedule),
                                          schedule.item[0], pitch, steps);
    return KernelArgument::packedOnce(weights.digest.then(order),
                                      [=] { return fragmentsOf(weights, schedule, pitch, steps).bytes; });
}

/// Whether each output pixel reads the input's at its own place, and the product can take those as they lie.
bool readsPlanes(const Convolution& layer, const Tile& in) {
    const ConvolutionSettings& settings = layer.settings();
    const Dims& size = layer.input().size;
    return settings.weights.height * settings.weights.width == 1 && settings.strides.y == 1 &&
           settings.strides.x == 1 && size.h == layer.output().size.h && size.w == layer.output().size.w &&
           size.c > 4 && pixelRunOf(in) == 8;
}

bool prefersWgmma(const Convolution& layer, const DeviceTraits& device, bool hasWindowSchedules) {
    const ConvolutionWeights& weights = layer.settings().weights;
    // wgmma sums 64 output channels whether or not the layer has them.
    const bool isNarrow = weights.outputs <= 32;
    if (needsRepacking(layer.input())) {
        // conv2d_tensor_gemm.cl reads the planes of a 1×1 layer as they lie.
        return !isNarrow && !readsPlanes(layer, Tile::of(layer.input()));
    }
    const bool isBoundByLatency = layer.output().elementCount() <= std::int64_t{4096} * device.computeUnits;
    return !isNarrow || !hasWindowSchedules || isBoundByLatency;
}

}  // namespace

std::vector<Schedule> tensorCoreSchedules(const Convolution& layer, const DeviceTraits& device) {
    // The product keeps a bit for each row and each column of taps.
    constexpr int kLargestSide = 15;
    const ConvolutionSettings& settings = layer.settings();
    const std::int64_t largest =
        std::max(repacked(Tile::of(layer.input())).whole.elementCount(), layer.output().elementCount());
    if (device.tensorCoreLocalBytes == 0 || layer.input().dtype != DType::F16 || settings.sumsInHalf ||
        settings.groups > 1 || std::max(settings.weights.height, settings.weights.width) > kLargestSide ||
        largest > kLargestNarrowIndex) {
        return {};
    }
    // A patch of an innermost batch is of 16 images, most of which a small batch would leave empty.
    const bool fillsPatches = !hasBatchInnermost(layer.input()) || layer.input().size.n >= 8;
    std::vector<Schedule> patches = settings.weights.inputs <= 4 && fillsPatches
                                        ? patchSchedules(layer, device)
                                        : std::vector<Schedule>();
    if (!patches.empty()) {
        const std::vector<Schedule> wgmma = wgmmaPatchSchedules(layer, device);
        patches.insert(patches.begin(), wgmma.begin(), wgmma.end());
        return patches;
    }
    std::vector<Schedule> all = gemmSchedules(layer, device);
    const std::vector<Schedule> windows = windowSchedules(layer, device);
    // A warp alone with a window waits for each of its weights, which tells in a small layer with many.
    const bool hasManyWeights = settings.weights.outputs * settings.weights.taps() > 16384;
    const bool isSmall = layer.output().elementCount() < std::int64_t{32768} * device.computeUnits;
    all.insert(hasManyWeights && isSmall ? all.end() : all.begin(), windows.begin(), windows.end());
    const std::vector<Schedule> wgmma = wgmmaSchedules(layer, device);
    all.insert(prefersWgmma(layer, device, !windows.empty()) ? all.begin() : all.end(), wgmma.begin(),
               wgmma.end());
    return all;
}

ProgramSource tensorCoreSource(const Convolution& layer, const Schedule& schedule, std::int64_t block,
                               const Epilogue& epilogue, int run) {
    ProgramSource source = convolutionSource(layer, schedule, block);
    epilogue.includeIn(source, run == 8 && layer.settings().weights.outputs % 8 == 0);
    return source.define("HEIGHT", layer.settings().weights.height)
        .define("WIDTH", layer.settings().weights.width)
        .include("neural/tensor_cores.cl");
}

KernelArgument paddedBias(const Convolution& layer, std::int64_t block) {
    std::vector<float> bias = layer.settings().bias;
    bias.resize(roundUp(std::ssize(bias), block));
    return KernelArgument::constants(bias);
}

bool usesTensorCores(const Schedule& schedule) {
    return schedule.variant == kPatch || schedule.variant == kWindow || schedule.variant == kTensorGemm;
}

DevicePlan tensorCorePlan(const Convolution& layer, const Schedule& schedule, const Tile& in, const Tile& out,
                          const Epilogue& epilogue) {
    const ConvolutionWeights& weights = layer.settings().weights;
    const int block = blockOf(schedule);
    const Dims& size = out.region.size;
    const KernelArgument bias = paddedBias(layer, block);

    ProgramSource source = tensorCoreSource(layer, schedule, block, epilogue, runOf(schedule));
    source.define("WARPS_ACROSS", warpsAcross(schedule))
        .define("WARPS_DOWN", schedule.group[1])
        .define("COLUMN_TILES", schedule.item[0] / 8)
        .define("ROW_TILES", schedule.item[1] / 16)
        .include("neural/conv2d/conv2d_tensor_common.cl");

    if (schedule.variant == kPatch) {
        const Patch patch(layer, schedule);
        source.define("IMAGES", patch.images)
            .define("SLOTS", patch.slots)
            .include("neural/conv2d/conv2d_four_channels.cl");
        Launch launch = rowLaunch(
            source.include("neural/conv2d/conv2d_tensor_patch.cl"), "conv2d_tensor_patch", schedule, in, out,
            {packedWeights(weights, schedule, 4, divideUp(weights.taps() / weights.inputs, 4)), bias,
             geometryOf(layer),
             KernelArgument::value(std::array{static_cast<int>(patch.width), static_cast<int>(patch.height)}),
             KernelArgument::localMemory(patch.bytes())});
        launch.items = {divideUp(size.w, patch.outputs.x) * schedule.group[0],
                        divideUp(size.h, patch.outputs.y) * schedule.group[1],
                        divideUp(size.n, patch.images)};
        epilogue.addTo(launch);
        return {{std::move(launch)}};
    }

    if (schedule.variant == kWindow) {
        const Pair outputs = Patch(layer, schedule).outputs;
        Launch launch = rowLaunch(source.include("neural/conv2d/conv2d_tensor_window.cl"),
                                  "conv2d_tensor_window", schedule, in, out,
                                  {packedWeights(weights, schedule, weights.inputs, windowSteps(weights)),
                                   bias, geometryOf(layer)});
        launch.items = {divideUp(size.w, outputs.x) * divideUp(size.c, block) * schedule.group[0],
                        divideUp(size.h, outputs.y) * schedule.group[1], size.n};
        epilogue.addTo(launch);
        return {{std::move(launch)}};
    }

    const bool isPlanar = readsPlanes(layer, in);
    const bool repacks = needsRepacking(layer.input()) && !isPlanar;
    const Tile packed = repacks ? repacked(in) : in;
    source.define("PITCH", pitchOf(layer.input()))
        .define("PLANAR", isPlanar ? 1 : 0)
        .define("PIXEL_RUN", layer.output().dtype == DType::F16 ? pixelRunOf(out) : 0)
        .define("STAGES", schedule.inFlight)
        .include("neural/conv2d/conv2d_pixels.cl")
        .include("neural/conv2d/conv2d_tensor_gemm.cl");
    Launch product = rowLaunch(
        source, "conv2d_tensor_gemm", schedule, packed, out,
        {packedWeights(weights, schedule, pitchOf(layer.input()), depthTiles(layer) * kTileDepth / 16), bias,
         geometryOf(layer), pixelsOf(out)});
    const std::int64_t groups =
        divideUp(size.n * size.h * size.w, std::int64_t{schedule.item[1]} * schedule.group[1]) *
        divideUp(size.c, block);
    product.items = {groups * schedule.group[0], schedule.group[1], 1};
    epilogue.addTo(product);
    return repacks ? afterRepacking(in, std::move(product)) : DevicePlan{{std::move(product)}};
}

}  // namespace tl
