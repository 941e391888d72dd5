// How a Convolution runs on an OpenCL device, tensor cores aside.
#include <numeric>

#include <fmt/core.h>

#include "core/ops/neural/convolution_launch.h"
#include "core/ops/neural/convolution_wgmma.h"

namespace tl {
namespace {

constexpr std::string_view kDirect = "direct";
constexpr std::string_view kDepthwise = "depthwise";
constexpr std::string_view kBatch = "batch";
constexpr std::string_view kGemm = "gemm";
constexpr std::string_view kPanels = "panels";
constexpr std::string_view kTransposed = "transposed";
constexpr int kLanes = 8;

/// Regroups `count` values for each output channel so that those of `block` channels lie side by side.
KernelArgument inBlocks(const std::vector<float>& values, std::int64_t count, std::int64_t groups,
                        std::int64_t block) {
    const std::int64_t outputs = std::ssize(values) / count / groups;
    const std::int64_t padded = roundUp(outputs, block);
    std::vector<float> blocks(groups * padded * count);
    for (std::int64_t output = 0; output < groups * outputs; ++output) {
        const std::int64_t place = output / outputs * padded + output % outputs;
        for (std::int64_t i = 0; i < count; ++i) {
            blocks[(place / block * count + i) * block + place % block] = values[output * count + i];
        }
    }
    return KernelArgument::constants(blocks);
}

KernelArgument packedWeights(const ConvolutionWeights& weights, std::int64_t groups, std::int64_t block) {
    return KernelArgument::packedOnce(weights.digest.then(fmt::format("blocks {} {}", groups, block)), [=] {
        return inBlocks(weights.values(), weights.taps(), groups, block).bytes;
    });
}

/// To the depthwise kernels, all channels are one group.
std::int64_t groupsFor(const Convolution& layer, const Schedule& schedule) {
    return schedule.variant == kDepthwise || usesDepthwiseTiles(schedule) ? 1 : layer.settings().groups;
}

/// The part of the padded input that a tile of the output reads, as conv2d_panels.cl holds it.
Tile paddedFor(const Convolution& layer, const Region& out) {
    const ConvolutionSettings& settings = layer.settings();
    const auto span = [](std::int64_t outputs, int stride, int taps, int dilation) {
        return (outputs - 1) * stride + std::int64_t{taps - 1} * dilation + 1;
    };
    const Dims size{out.size.n, layer.input().size.c,
                    span(out.size.h, settings.strides.y, settings.weights.height, settings.dilations.y),
                    span(out.size.w, settings.strides.x, settings.weights.width, settings.dilations.x)};
    return {{DType::F32, Layout::parse("nhwc"), size},
            {{out.origin.n, 0, out.origin.h * settings.strides.y, 0}, size}};
}

bool hasSmallPadding(const Convolution& layer) {
    return paddedFor(layer, layer.output().whole()).whole.elementCount() <=
           4 * layer.input().elementCount() + (1 << 20);
}

bool needsPaddedCopy(const Convolution& layer) {
    const Sides& pads = layer.settings().pads;
    return layer.input().dtype != DType::F32 || !layer.input().layout.order().ends_with("hwc") ||
           std::max({pads.top, pads.left, pads.bottom, pads.right}) > 0;
}

Schedule panelSchedule(std::int64_t outputs, const DeviceTraits& device) {
    if (device.hasWideVectors && outputs > 16) {
        // The larger panel loads less for each product, so it may waste a few more channels.
        const bool fillsLarger = 7 * roundUp(outputs, 64) <= 8 * roundUp(outputs, 32);
        return {kPanels, {1, 1}, fillsLarger ? std::array{64, 6} : std::array{32, 8}};
    }
    // Twelve sums, two vectors of weights and a value fill AVX2's sixteen registers.
    return {kPanels, {1, 1}, outputs > kLanes ? std::array{2 * kLanes, 6} : std::array{kLanes, 8}};
}

std::vector<Schedule> tunedGpuSchedules(const Convolution& layer, const DeviceTraits& device) {
    return layer.settings().groups > 1 ? depthwiseTileSchedules(layer, device)
                                       : tensorCoreSchedules(layer, device);
}

std::vector<Schedule> batchSchedules(const ConvolutionSettings& settings, const DeviceTraits& device) {
    const Schedule portable{
        kBatch, {std::min(device.isCpu ? 16 : 128, device.maxGroupSize), 1}, {kLanes, kLanes}};
    Schedule native = portable;
    native.subGroupSize =
        device.subGroupSize > 0 && portable.group[0] % device.subGroupSize == 0 ? device.subGroupSize : 0;
    native.usesHalf = device.hasHalf && settings.sumsInHalf;
    return native == portable ? std::vector{portable} : std::vector{native, portable};
}

}  // namespace

ProgramSource convolutionSource(const Convolution& layer, const Schedule& schedule, std::int64_t block) {
    const ConvolutionSettings& settings = layer.settings();
    ProgramSource source(std::max(
        {layer.input().elementCount(), layer.output().elementCount(),
         schedule.variant == kPanels ? paddedFor(layer, layer.output().whole()).whole.elementCount() : 0}));
    const std::int64_t outputs = settings.weights.outputs / groupsFor(layer, schedule);
    // A CPU gains nothing from knowing the channels, and takes a second to build each program.
    if (schedule.group == std::array{1, 1} || settings.isTransposed) {
        source.define("INPUTS", "conv.inputs").define("OUTPUTS", "conv.outputs");
    } else {
        source.define("INPUTS", settings.weights.inputs).define("OUTPUTS", outputs);
    }
    return source.define("IN", layer.input().dtype)
        .define("OUT", layer.output().dtype)
        .define("OUTPUT_MULTIPLE", outputs % 4 == 0 ? std::gcd(outputs, 8) : 1)
        .define("BLOCK", block)
        .define("CHANNELS_INNERMOST", layer.output().hasChannelsInnermost() ? 1 : 0)
        .define("HALF_SUMS", settings.sumsInHalf ? 1 : 0)
        .define("NATIVE_HALF", schedule.usesHalf ? 1 : 0)
        .define("ACTIVATION",
                "activate_" + std::string(activationNames()[static_cast<std::size_t>(settings.activation)]))
        .include("neural/conv2d/conv2d_common.cl");
}

KernelArgument geometryOf(const Convolution& layer, bool hasOneGroup) {
    struct Geometry {
        Pair size;
        Pair strides;
        Pair dilations;
        Pair topLeft;
        float alpha;
        float low;
        float high;
        std::int32_t inputs;
        std::int32_t outputs;
    };
    const ConvolutionSettings& settings = layer.settings();
    return KernelArgument::value(
        Geometry{{settings.weights.height, settings.weights.width},
                 settings.strides,
                 settings.dilations,
                 {settings.pads.top, settings.pads.left},
                 static_cast<float>(settings.alpha),
                 static_cast<float>(settings.limits.low),
                 static_cast<float>(settings.limits.high),
                 static_cast<std::int32_t>(settings.weights.inputs),
                 static_cast<std::int32_t>(settings.weights.outputs / (hasOneGroup ? 1 : settings.groups))});
}

KernelArgument pixelsOf(const Tile& tile) {
    TensorDesc pixels = tile.desc();
    pixels.size.c = 1;
    const Dims pitch = pixels.strides();
    return KernelArgument::value(std::array{static_cast<int>(pixels.elementCount()),
                                            std::max(1, static_cast<int>(pitch.n)), static_cast<int>(pitch.h),
                                            static_cast<int>(pitch.w)});
}

std::int64_t Convolution::scratchBytes(const Region& in, const Region& out) const {
    if (settings_.isTransposed) {
        return 0;
    }
    // The padded copy for a CPU, or the repacked one for tensor cores.
    const std::int64_t repacked = 2 * in.size.product() / in.size.c * roundUp(in.size.c, kLanes);
    return std::max(repacked, hasSmallPadding(*this) ? paddedFor(*this, out).desc().byteCount() : 0);
}

std::vector<Schedule> Convolution::schedules(const DeviceTraits& device) const {
    if (settings_.isTransposed) {
        return {rowSchedule(kTransposed, device, device.isCpu ? 8 : 2)};
    }
    const ConvolutionWeights& weights = settings_.weights;
    const std::int64_t outputs = weights.outputs / settings_.groups;
    std::vector<Schedule> all = tunedGpuSchedules(*this, device);
    all.resize(std::min<std::size_t>(all.size(), 1));
    std::vector<Schedule> rest{rowSchedule(kDirect, device, device.isCpu ? 8 : 2)};

    if (settings_.groups > 1 && weights.inputs == 1 && outputs == 1 && input().hasChannelsInnermost()) {
        all.push_back(rowSchedule(kDepthwise, device));
    }
    // The two below add the padding's zeros, which would turn a half sum of -0 into 0.
    if (device.isCpu && !settings_.sumsInHalf && hasSmallPadding(*this)) {
        all.push_back(panelSchedule(outputs, device));
    }
    if (!device.isCpu && !settings_.sumsInHalf && device.maxGroupSize >= 128 &&
        output().elementCount() <= kLargestNarrowIndex) {
        // With few outputs, most of its 64 would be wasted.
        (outputs > 16 ? all : rest).push_back({kGemm, {128, 1}, {kLanes, kLanes}});
    }
    if (output().layout.axes().back() == Axis::N && input().size.n > 1) {
        // With fewer images, most of its lanes would idle.
        std::ranges::move(batchSchedules(settings_, device),
                          std::back_inserter(input().size.n >= kLanes / 2 ? all : rest));
    }
    all.insert(all.end(), rest.begin(), rest.end());
    return all;
}

std::vector<Schedule> Convolution::variations(const DeviceTraits& device) const {
    if (settings_.isTransposed) {
        return {};
    }
    std::vector<Schedule> all = tunedGpuSchedules(*this, device);
    if (!all.empty() || device.isCpu) {
        return all;
    }
    if (std::ranges::count(schedules(device), kGemm, &Schedule::variant) > 0) {
        all = variationsOf({kGemm, {}, {kLanes, kLanes}}, device, {{64, 1}, {256, 1}}, {kLanes});
    }
    all.insert(all.end(), {rowSchedule(kDirect, device, 1), rowSchedule(kDirect, device, 4)});
    return all;
}

bool Convolution::runsEpilogue(const Schedule& schedule) const {
    // A formula asks for exact division, which could change the bits of the other activations.
    constexpr std::array kPlain{Activation::None, Activation::Relu, Activation::LeakyRelu, Activation::Clamp};
    return std::ranges::count(std::array{kDirect, kBatch, kTransposed}, schedule.variant) == 0 &&
           std::ranges::count(kPlain, settings_.activation) > 0;
}

DevicePlan Convolution::planWith(const Schedule& schedule, const Tile& in, const Tile& out,
                                 const Epilogue& epilogue) const {
    if (usesWgmma(schedule)) {
        return wgmmaPlan(*this, schedule, in, out, epilogue);
    }
    if (usesWgmmaPatch(schedule)) {
        return wgmmaPatchPlan(*this, schedule, in, out, epilogue);
    }
    if (usesTensorCores(schedule)) {
        return tensorCorePlan(*this, schedule, in, out, epilogue);
    }
    if (usesDepthwiseTiles(schedule)) {
        return depthwiseTilePlan(*this, schedule, in, out, epilogue);
    }
    const ConvolutionWeights& weights = settings_.weights;
    const std::string_view variant = schedule.variant;
    const std::int64_t groups = groupsFor(*this, schedule);
    std::int64_t block = variant == kPanels ? schedule.item[0] : kLanes;
    block = variant == kGemm ? 64 : block;
    block = variant == kDepthwise && schedule.group[0] == 1 ? 4 * block : block;
    const std::int64_t blocks = groups * divideUp(weights.outputs / groups, block);
    const Dims& size = out.region.size;
    const std::int64_t pixels = size.n * size.h * size.w;

    const std::string kernel = "conv2d_" + std::string(variant);
    ProgramSource source = convolutionSource(*this, schedule, block);
    epilogue.includeIn(source, weights.outputs / groups % kLanes == 0);
    const auto launch = [&](const Tile& from, const std::vector<KernelArgument>& more = {}) {
        std::vector arguments{packedWeights(weights, groups, block),
                              inBlocks(settings_.bias, 1, groups, block), geometryOf(*this, groups == 1)};
        arguments.insert(arguments.end(), more.begin(), more.end());
        Launch made = rowLaunch(source.include("neural/conv2d/" + kernel + ".cl"), kernel, schedule, from,
                                out, std::move(arguments));
        made.items[2] = blocks;
        epilogue.addTo(made);
        return made;
    };

    DevicePlan plan;
    if (variant == kPanels) {
        constexpr int kChunk = 192;
        const bool isCopied = needsPaddedCopy(*this);
        const Tile padded = isCopied ? paddedFor(*this, out.region) : in;
        // A layer with few pixels is also shared out by its blocks of outputs, or some cores would idle.
        constexpr std::int64_t kEnoughItems = 64;
        const std::int64_t chunk = roundUp(divideUp(pixels, divideUp(pixels, kChunk)), schedule.item[1]);
        const std::int64_t chunks = divideUp(pixels, chunk);
        const std::int64_t blocksEach = divideUp(blocks, divideUp(kEnoughItems, chunks));
        source.define("PIXELS", schedule.item[1])
            .define("CHUNK", kChunk)
            .define("WIDE", block > 16 ? 16 : kLanes);
        plan.launches = {launch(padded, {KernelArgument::count(chunk), KernelArgument::count(blocks),
                                         KernelArgument::count(blocksEach)})};
        plan.launches[0].items = {chunks, divideUp(blocks, blocksEach), 1};
        plan.launches[0].stridesAcross = false;
        if (isCopied) {
            const Launch padding = rowLaunch(
                ProgramSource(input(), padded.whole).include("neural/conv2d/conv2d_pad.cl"), "conv2d_pad",
                schedule, in, padded,
                {KernelArgument::count(settings_.pads.top), KernelArgument::count(settings_.pads.left)});
            plan = twoPasses(padding, plan.launches[0], padded.desc().byteCount());
        }
    } else if (variant == kGemm) {
        source.define("GROUP", schedule.group[0])
            .define("HEIGHT", weights.height)
            .define("WIDTH", weights.width)
            .define("VECTORS", input().hasChannelsInnermost() && weights.inputs % kLanes == 0 ? 1 : 0)
            .include("neural/conv2d/conv2d_pixels.cl");
        plan.launches = {launch(in, {pixelsOf(out)})};
        plan.launches[0].items = {pixels, 1, blocks};
        plan.launches[0].stridesAcross = false;
    } else if (variant == kBatch) {
        source.define("SUB_GROUP_SIZE", schedule.subGroupSize);
        plan.launches = {launch(in)};
        plan.launches[0].items = {size.w * divideUp(size.n, kLanes), size.h, blocks};
    } else {
        source.define("PIXELS", schedule.item[0]);
        plan.launches = {launch(in)};
    }
    plan.flopsPerRound = 2 * static_cast<int>(std::min<std::int64_t>(kLanes, weights.outputs / groups));
    if (variant == kDepthwise) {
        plan.launches[0].items = {schedule.group[0] == 1 ? 1 : size.w * blocks, size.n * size.h, 1};
    }
    return plan;
}

}  // namespace tl
