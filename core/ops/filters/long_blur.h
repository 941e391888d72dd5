#pragma once

#include "core/ops/common/border.h"
#include "core/ops/computation.h"

namespace tl {

/// blur · gain + input · center, where the blur has the same `taps` along both axes.
struct BlurSettings {
    /// Not negative, and they add up to 1.
    std::vector<double> taps;
    Border border = Border::Reflect101;
    double fill = 0;
    double gain = 1;
    double center = 0;
};

/// For more taps than a LinearFilter holds. Neither its kernels nor its reference go through the square.
std::shared_ptr<const Computation> makeLongBlur(const TensorDesc& input, DType to, BlurSettings settings);

}  // namespace tl
