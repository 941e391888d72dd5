#pragma once

#include "core/ops/common/border.h"
#include "core/ops/computation.h"
#include "core/ops/geometry/homography.h"

namespace tl {

class Arguments;

enum class Interpolation { Nearest, Linear, Cubic };

struct WarpSettings {
    /// From output positions to input positions.
    Homography toInput;
    Interpolation method = Interpolation::Linear;
    Border border = Border::Constant;
    double fill = 0;
};

/// Of a `warp` step. Throws UserError.
WarpSettings warpSettingsOf(const Arguments& args);

/// The output has the input's type.
std::shared_ptr<const Computation> makeWarp(const TensorDesc& input, const Dims& size,
                                            const WarpSettings& settings);

}  // namespace tl
