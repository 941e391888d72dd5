#pragma once

#include "core/tensor/tensor.h"

namespace tl {

/// A ray-traced still life in u16 RGB, with smooth gradients, strong colours and detail down to the pixel.
Tensor drawSample();
/// That picture as one plane of u8, in BT.601 with limited range.
Tensor sampleAsNv12(const Tensor& sample);

}  // namespace tl
