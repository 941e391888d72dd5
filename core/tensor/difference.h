#pragma once

#include <optional>

#include "core/tensor/tensor.h"

namespace tl {

/// A value may be off by absolute + relative · |expected|. Where both are 0, it must be the same.
struct Tolerance {
    double absolute = 0;
    double relative = 0;

    bool isExact() const { return absolute == 0 && relative == 0; }
};

enum class Verdict { Identical, WithinTolerance, Different };

/// "identical", "within tolerance" or "different".
std::string_view nameOf(Verdict verdict);

/// Any NaN equals any NaN. NaN against a number is infinitely far off. Within one type, 0 and -0 differ.
struct Difference {
    std::int64_t count = 0;
    /// Elements that differ at all.
    std::int64_t mismatches = 0;
    std::int64_t beyondTolerance = 0;
    double maxAbs = 0;
    /// Steps between neighbouring values of the coarser of the two types; for integers, levels.
    double maxUlps = 0;
    /// The sum of the squared differences.
    double squares = 0;
    /// Where `maxAbs` is.
    Dims worst;

    Verdict verdict() const;
    double rmse() const;
    /// In dB, for values that span `range`.
    double psnr(double range) const;
};

// These align axes by letter, and throw UserError where the sizes differ.

Difference difference(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance = {});
/// actual - expected as f32, which is 0 only where the two are the same, and NaN where one is not finite.
Tensor signedDifference(const Tensor& actual, const Tensor& expected);
void requireSameSize(const TensorDesc& actual, const TensorDesc& expected);

/// For values from elsewhere: none between integers, 1e-3 where either is f16, otherwise 1e-5.
Tolerance toleranceBetween(DType first, DType second);

}  // namespace tl
