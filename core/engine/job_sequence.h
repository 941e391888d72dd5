#pragma once

#include <set>

#include "core/devices/common/device.h"
#include "core/devices/common/job.h"

namespace tl {

/// Puts a tile of a node that no job makes on the device.
using FetchTile = std::function<SharedDeviceTensor(int node, const Tile& tile)>;

/// Runs the jobs in order, and gives one Execution for each. Only the last and the `kept` nodes have their
/// output; any other is freed after its last reader. The host does not wait between jobs, except after much
/// work and where it must look for overflows. Throws Cancelled, and DeviceError that names the steps.
std::vector<Execution> runInSequence(Device& device, std::vector<Job> jobs, const FetchTile& fetch,
                                     const std::set<int>& kept, bool countsFaults,
                                     const std::stop_token& stop);

}  // namespace tl
