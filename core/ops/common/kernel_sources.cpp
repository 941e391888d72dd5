#include "core/ops/common/kernel_sources.h"

#include <cmath>

namespace tl {

ProgramSource orderKeySource(const TensorDesc& in, const TensorDesc& out) {
    return ProgramSource(in, out)
        .define("KEY", unsignedOfSize(in.dtype))
        .define("IS_FLOAT", isFloat(in.dtype) ? 1 : 0)
        .define("IS_SIGNED", isFloat(in.dtype) || isSigned(in.dtype) ? 1 : 0)
        .include("common/order_keys.cl");
}

bool sortsBefore(double a, double b) {
    return !std::isnan(a) && (std::isnan(b) || a < b || (a == b && std::signbit(a) && !std::signbit(b)));
}

Schedule laneSchedule(const DeviceTraits& device, int lanesOnGpu, int runsOnGpu) {
    if (device.isCpu) {
        return {"lanes", {1, 1}, {8, 1}};
    }
    const int width = std::min(32, device.maxGroupSize);
    return {"lanes", {width, std::min(4, device.maxGroupSize / width)}, {lanesOnGpu, runsOnGpu}};
}

ProgramSource laneSource(const TensorDesc& in, const TensorDesc& out, const Schedule& schedule) {
    return ProgramSource(in, out)
        .define("CHANNELS", out.size.c)
        .define("CHANNELS_INNERMOST", out.size.c == 1 || out.hasChannelsInnermost() ? 1 : 0)
        .define("IS_FLOAT", isFloat(in.dtype) ? 1 : 0)
        .define("LANE_COUNT", schedule.item[0])
        .includeTally(schedule.countsFaults ? 1 : 0)
        .include("common/lanes.cl")
        .include("common/unaligned.cl")
        .include("common/pick.cl")
        .include("common/store_pixels.cl");
}

Launch laneLaunch(const ProgramSource& source, std::string kernel, Schedule schedule, const Tile& in,
                  const Tile& out, std::vector<KernelArgument> arguments) {
    schedule.item[0] *= schedule.item[1];
    return rowLaunch(source, std::move(kernel), schedule, in, out, std::move(arguments));
}

}  // namespace tl
