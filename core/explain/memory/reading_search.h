#pragma once

#include "core/explain/memory/dump_reading.h"

namespace tl {

/// The few readings under which the file is smoothest, as pictures are, with the likeliest first. `expected`
/// is the size that the chain gives.
std::vector<DumpReading> likelyReadings(const Tensor& file, const Dims& expected,
                                        std::int64_t sourceChannels);

}  // namespace tl
