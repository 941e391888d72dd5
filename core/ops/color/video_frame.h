#pragma once

#include "core/ops/color/color_matrix.h"

namespace tl {

enum class FrameFormat { Nv12, Nv21, I420 };

/// From one plane, with luma above chroma of half its height and width, to RGB. Each chroma sample covers
/// 2×2 pixels. Throws UserError where the input is no such plane.
std::shared_ptr<const Computation> makeFrameConversion(const TensorDesc& input, FrameFormat format,
                                                       const ColorMatrix& matrix);

}  // namespace tl
