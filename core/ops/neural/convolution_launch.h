#pragma once

#include "core/ops/device_plan.h"
#include "core/ops/neural/convolution.h"

namespace tl {

// What the plans of a Convolution share.

/// conv2d_common.cl for this layer, with output channels in blocks of `block`.
ProgramSource convolutionSource(const Convolution& layer, const Schedule& schedule, std::int64_t block);
/// The Convolution of conv2d_common.cl.
KernelArgument geometryOf(const Convolution& layer, bool hasOneGroup = false);
/// The Pixels of conv2d_pixels.cl.
KernelArgument pixelsOf(const Tile& tile);

bool hasBatchInnermost(const TensorDesc& desc);
/// Whether the tensor-core kernels need conv2d_repack.cl to run first.
bool needsRepacking(const TensorDesc& input);
/// A pixel's channels in what those kernels read.
std::int64_t pitchOf(const TensorDesc& input);
/// The tile with its channels innermost and padded, and its pixels in the same order.
Tile repacked(const Tile& tile);
/// How many neighbouring pixels of a channel make an aligned vector: 8, 4, or else 0.
int pixelRunOf(const Tile& tile);
/// Runs `product` on a repacked copy of `in`.
DevicePlan afterRepacking(const Tile& in, Launch product);

/// Those of conv2d_depthwise_tiles.cl, best first; none where it cannot run the layer.
std::vector<Schedule> depthwiseTileSchedules(const Convolution& layer, const DeviceTraits& device);
bool usesDepthwiseTiles(const Schedule& schedule);
DevicePlan depthwiseTilePlan(const Convolution& layer, const Schedule& schedule, const Tile& in,
                             const Tile& out, const Epilogue& epilogue);

/// Those that suit the layer, best first; none without tensor cores.
std::vector<Schedule> tensorCoreSchedules(const Convolution& layer, const DeviceTraits& device);
bool usesTensorCores(const Schedule& schedule);
DevicePlan tensorCorePlan(const Convolution& layer, const Schedule& schedule, const Tile& in, const Tile& out,
                          const Epilogue& epilogue);
/// convolutionSource with the layer's taps, tensor_cores.cl and the epilogue, for a kernel whose work-items
/// store `run` neighbouring channels at once.
ProgramSource tensorCoreSource(const Convolution& layer, const Schedule& schedule, std::int64_t block,
                               const Epilogue& epilogue, int run);
/// The bias, with zeros up to a whole number of blocks.
KernelArgument paddedBias(const Convolution& layer, std::int64_t block);

}  // namespace tl
