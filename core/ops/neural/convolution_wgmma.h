#pragma once

#include "core/ops/neural/convolution_launch.h"

// The plans of a Convolution on Hopper's wgmma. Each list of schedules has the best first, and is empty where
// its kernel cannot run the layer.
namespace tl {

inline constexpr int kWarpgroup = 128;
/// The output channels of one product.
inline constexpr int kProductHeight = 64;
inline constexpr int kLineHalves = 64;

/// The place_in_lines of tensor_cores.cl, in halves.
constexpr std::int64_t placeInLines(std::int64_t line, std::int64_t half) {
    return line * kLineHalves + (half ^ (line % 8 * 8));
}

/// What both kernels start with. A schedule's item is a group's output channels and a product's pixels.
ProgramSource wgmmaSource(const Convolution& layer, const Schedule& schedule);

std::vector<Schedule> wgmmaSchedules(const Convolution& layer, const DeviceTraits& device);
bool usesWgmma(const Schedule& schedule);
DevicePlan wgmmaPlan(const Convolution& layer, const Schedule& schedule, const Tile& in, const Tile& out);

std::vector<Schedule> wgmmaPatchSchedules(const Convolution& layer, const DeviceTraits& device);
bool usesWgmmaPatch(const Schedule& schedule);
DevicePlan wgmmaPatchPlan(const Convolution& layer, const Schedule& schedule, const Tile& in,
                          const Tile& out);

}  // namespace tl
