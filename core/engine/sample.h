#pragma once

#include "core/tensor/tensor.h"

namespace tl {

/// A ray-traced still life in u16 RGB, with smooth gradients, strong colours and detail down to the pixel.
Tensor drawSample();

}  // namespace tl
