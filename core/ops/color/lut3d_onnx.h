// A cube's two tables in ONNX. Both take and give three planes.
#pragma once

#include "core/ops/common/onnx_planes.h"
#include "core/tensor/cube.h"

namespace tl {

OnnxValue shapedInOnnx(const Cube::Table& shaper, const OnnxValue& colors);
OnnxValue interpolatedInOnnx(const Cube::Table& grid, const OnnxValue& colors, bool isTrilinear);

}  // namespace tl
