#pragma once

#include <cstdint>

#include "core/ops/device_plan.h"
#include "core/tensor/cube.h"

// The 16-bit tables from which lut3d's kernels for bytes sum first. A grid's entries lie from 0 to 1.

namespace tl {

/// The CoarseTable of lut3d_local.cl.
KernelArgument localTable(const Cube::Table& grid);
/// Its length in words of four bytes.
std::int64_t localTableWords(const Cube::Table& grid);
/// The HALF of lut3d_local.cl.
std::int64_t halfOfEntries(const Cube::Table& grid);

/// The cells of lut3d_passes.cl. Each has the index of its near corner.
KernelArgument cellTable(const Cube::Table& grid);

}  // namespace tl
