#pragma once

#include <functional>
#include <optional>

#include "core/tensor/stored_form.h"
#include "core/tensor/tensor.h"

namespace tl {

/// A pair of values that differ by more than the part of a tolerance that all elements share.
struct Mismatch {
    Dims at;
    double actual = 0;
    double expected = 0;
    /// How far the error is past that part. Infinite where one of the two is not finite.
    double excess = 0;
};

/// A tolerance as it is shown, without the data that its bounds come from.
struct ToleranceSummary {
    double absolute = 0;
    double relative = 0;
    bool isPerElement = false;

    /// "exact", "1", or "1e-05·|B| + its own bound".
    std::string text() const;
};

/// A value may be off by absolute + relative · |expected|, and further where `allows` says so.
struct Tolerance {
    double absolute = 0;
    double relative = 0;
    /// Judges by the element's own bound, which can be slow to work out. Any thread may call it.
    std::function<bool(const Mismatch&)> allows;

    bool isExact() const { return absolute == 0 && relative == 0 && !allows; }
    ToleranceSummary summary() const { return {absolute, relative, allows != nullptr}; }
};

/// One side of a comparison: a tensor, with the form that its file stores the values in.
struct Operand {
    Operand(Tensor values, std::optional<StoredForm> form = {})  // NOLINT(*-explicit-*)
        : tensor(std::move(values)), stored(std::move(form)) {}

    /// Of the stored type.
    std::string_view typeName() const;
    /// Of the stored type's significand; 0 for integers.
    int significantBits() const;
    /// The stored value of the element at `index` in memory. A long double holds any 64-bit value exactly.
    long double at(std::int64_t index) const;
    Operand cropped(const Region& region) const;
    Operand withLayout(Layout layout) const;

    Tensor tensor;
    std::optional<StoredForm> stored;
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
    /// The sum of the squared differences, which for f64 can be past a double's range.
    long double squares = 0;
    /// Where `maxAbs` is.
    Dims worst;
    /// Where the first element past the tolerance is.
    Dims firstBeyond;

    Verdict verdict() const;
    double rmse() const;
    /// In dB, for values that span `range`.
    double psnr(double range) const;
};

enum class Counting {
    Exact,
    /// Once one element is past the tolerance, no other gets its own bound. The verdict is the same.
    VerdictOnly,
};

// These align axes by letter, and throw UserError where the sizes differ.

Difference difference(const Operand& actual, const Operand& expected, const Tolerance& tolerance = {},
                      Counting counting = Counting::Exact);
/// actual - expected as f32, which is 0 only where the two are the same, and NaN where one is not finite.
Tensor signedDifference(const Operand& actual, const Operand& expected);
void requireSameSize(const TensorDesc& actual, const TensorDesc& expected);

}  // namespace tl
