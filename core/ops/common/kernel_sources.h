#pragma once

#include "core/ops/device_plan.h"

// The starts of programs that several operations share.

namespace tl {

/// A program that ends with order_keys.cl, for a step that keeps its type.
ProgramSource orderKeySource(const TensorDesc& in, const TensorDesc& out);
/// Whether `a` comes before `b` as those keys do, with NaN last.
bool sortsBefore(double a, double b);

/// For kernels that use FOR_EACH_RUN. Its item is the count of lanes, and the runs that a GPU's work-item
/// takes.
Schedule laneSchedule(const DeviceTraits& device, int lanesOnGpu, int runsOnGpu);
/// A program that ends with store_pixels.cl, and has lanes.cl and the tally.
ProgramSource laneSource(const TensorDesc& in, const TensorDesc& out, const Schedule& schedule);
/// As `rowLaunch`, for such a program.
Launch laneLaunch(const ProgramSource& source, std::string kernel, Schedule schedule, const Tile& in,
                  const Tile& out, std::vector<KernelArgument> arguments);

}  // namespace tl
