#pragma once

#include "core/ops/neural/convolution_launch.h"
#include "core/ops/neural/warpgroups.h"

// The plans of a Convolution on Hopper's wgmma. Each list of schedules has the best first, and is empty where
// its kernel cannot run the layer.
namespace tl {

/// The place_in_lines of tensor_cores.cl, in halves.
constexpr std::int64_t placeInLines(std::int64_t line, std::int64_t half) {
    return line * kLineHalves + (half ^ (line % 8 * 8));
}

/// What both kernels start with. A schedule's item is a group's output channels and a product's pixels.
ProgramSource wgmmaSource(const Convolution& layer, const Schedule& schedule, const Epilogue& epilogue);

std::vector<Schedule> wgmmaSchedules(const Convolution& layer, const DeviceTraits& device);
bool usesWgmma(const Schedule& schedule);
DevicePlan wgmmaPlan(const Convolution& layer, const Schedule& schedule, const Tile& in, const Tile& out,
                     const Epilogue& epilogue);

std::vector<Schedule> wgmmaPatchSchedules(const Convolution& layer, const DeviceTraits& device);
bool usesWgmmaPatch(const Schedule& schedule);
DevicePlan wgmmaPatchPlan(const Convolution& layer, const Schedule& schedule, const Tile& in, const Tile& out,
                          const Epilogue& epilogue);

}  // namespace tl
