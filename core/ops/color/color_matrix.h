#pragma once

#include "core/ops/color/per_pixel.h"

namespace tl {

enum class LumaStandard { Bt601, Bt709 };
enum class SignalRange { Full, Limited };

/// Three rows of three weights and an offset, on shares of white.
struct ColorMatrix {
    std::array<std::array<double, 4>, 3> rows{};

    /// Its first row is luma. `type` says where black and the neutral chroma lie.
    static ColorMatrix toYCbCr(LumaStandard standard, SignalRange range, DType type);
    static ColorMatrix fromYCbCr(LumaStandard standard, SignalRange range, DType type);

    Color operator()(const Color& color) const;
    OnnxValue operator()(const OnnxValue& planes) const;
    /// How far f32 arithmetic can be off in each result.
    Color errorOf(const Color& color) const;
    /// Holds the first `results` results for colours within `input`.
    Interval rangeOf(const Interval& input, std::int64_t results) const;
    /// For `apply_matrix` in color.cl, on values that run up to `white`.
    std::vector<float> floats(double white) const;
};

/// Keeps the first `colors` results of the matrix.
std::shared_ptr<const Computation> makeMatrixConversion(const TensorDesc& input, int colors,
                                                        const ColorMatrix& matrix);

/// sRGB's transfer curve, either way.
double srgbTransfer(double x, bool makesLinear);
OnnxValue srgbTransfer(const OnnxValue& x, bool makesLinear);

}  // namespace tl
