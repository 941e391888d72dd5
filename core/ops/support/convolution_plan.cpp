// How a Convolution runs on an OpenCL device.
#include "core/ops/device_plan.h"
#include "core/ops/support/convolution.h"

namespace tl {
namespace {

constexpr std::string_view kDirect = "direct";
constexpr std::string_view kBatch = "batch";
constexpr std::int64_t kBlock = 8;

/// As in conv2d_common.cl.
struct KernelSettings {
    Pair size;
    Pair strides;
    Pair dilations;
    Pair topLeft;
    float alpha;
    float low;
    float high;
};

/// Regroups `count` values for each output channel so that those of eight channels lie side by side.
std::vector<float> inBlocks(const std::vector<float>& values, std::int64_t count, std::int64_t groups) {
    const std::int64_t outputs = std::ssize(values) / count / groups;
    const std::int64_t padded = roundUp(outputs, kBlock);
    std::vector<float> blocks(groups * padded * count);
    for (std::int64_t output = 0; output < groups * outputs; ++output) {
        const std::int64_t place = output / outputs * padded + output % outputs;
        for (std::int64_t i = 0; i < count; ++i) {
            blocks[(place / kBlock * count + i) * kBlock + place % kBlock] = values[output * count + i];
        }
    }
    return blocks;
}

}  // namespace

std::vector<Schedule> Convolution::schedules(const DeviceTraits& device) const {
    std::vector<Schedule> all{rowSchedule(kDirect, device, device.isCpu ? 8 : 2)};
    if (output().layout.axes().back() == Axis::N && input().size.n > 1) {
        const Schedule batch{
            kBatch, {std::min(device.isCpu ? 16 : 128, device.maxGroupSize), 1}, {kBlock, kBlock}};
        // With fewer images, most of its lanes would idle.
        all.insert(input().size.n >= kBlock / 2 ? all.begin() : all.end(), batch);
    }
    return all;
}

DevicePlan Convolution::plan(const Schedule& schedule, const Tile& in, const Tile& out) const {
    const ConvolutionWeights& weights = settings_.weights;
    const std::int64_t outputs = weights.outputs / settings_.groups;
    ProgramSource source(input(), output());
    source.define("INPUTS", weights.inputs)
        .define("OUTPUTS", outputs)
        .define("HALF_SUMS", settings_.sumsInHalf ? 1 : 0)
        .define("ACTIVATION",
                "activate_" + std::string(activationNames()[static_cast<std::size_t>(settings_.activation)]))
        .define("PIXELS", schedule.item[0])
        .include("conv2d_common.cl");
    const std::string kernel = "conv2d_" + std::string(schedule.variant);
    const KernelSettings settings{{weights.height, weights.width},
                                  settings_.strides,
                                  settings_.dilations,
                                  {settings_.pads.top, settings_.pads.left},
                                  static_cast<float>(settings_.alpha),
                                  static_cast<float>(settings_.limits.low),
                                  static_cast<float>(settings_.limits.high)};
    Launch launch =
        rowLaunch(source.include(kernel + ".cl"), kernel, schedule, in, out,
                  {KernelArgument::constants(inBlocks(weights.values, weights.taps(), settings_.groups)),
                   KernelArgument::constants(inBlocks(settings_.bias, 1, settings_.groups)),
                   KernelArgument::value(settings)});
    if (schedule.variant == kBatch) {
        launch.items = {out.region.size.w * divideUp(out.region.size.n, kBlock), out.region.size.h};
    }
    launch.items[2] = settings_.groups * divideUp(outputs, kBlock);
    return {{std::move(launch)}};
}

}  // namespace tl
