#pragma once

#include "core/engine/record.h"
#include "core/tensor/difference.h"

namespace tl {

/// What the user sets in place of the tolerance that applies.
struct ToleranceOverride {
    std::optional<double> absolute;
    std::optional<double> relative;

    Tolerance over(const Tolerance& usual) const {
        return {absolute.value_or(usual.absolute), relative.value_or(usual.relative)};
    }
};

/// A's values against B's.
struct Measures {
    Difference difference;
    double psnr = 0;
    std::optional<double> ssim;

    /// Throws UserError where the sizes differ.
    static Measures of(const Tensor& a, const Tensor& b, const Tolerance& tolerance);
};

/// One step on two devices.
struct StepJudgement {
    /// Of the two chains' outputs, with whatever they inherited.
    Difference chained;
    /// Of the step alone, on B's input. This decides the verdict.
    Difference own;
    Tolerance tolerance;
};

/// The tolerance of a step on this input, doubled where neither device is the reference.
Tolerance stepTolerance(const ChainStep& step, const Tensor& input, DeviceType a, DeviceType b);
/// Throws DeviceError.
Tensor runAlone(Engine& engine, const ChainStep& step, const Tensor& input);

struct Comparison {
    Record a;
    /// Absent where B is a plain file.
    std::optional<Record> b;
    /// B's device or file, and its last tensor.
    std::string nameOfB;
    Tensor resultOfB;
    /// One for each step, where B has steps.
    std::vector<StepJudgement> steps;
    /// Of the two results, with the last step's tolerance or the file's.
    Measures result;
    Tolerance tolerance;

    /// Counted from 1.
    std::optional<int> firstDivergentStep() const;
    bool matches() const;
};

/// Both throw UserError where the two sides cannot be compared. `engine` is the one that made `a`.
Comparison compareSteps(Engine& engine, const Record& a, const Record& b,
                        const ToleranceOverride& chosen = {});
Comparison compareResult(const Record& a, const std::string& fileName, const Tensor& file,
                         const ToleranceOverride& chosen = {});

/// A file's tensor. Where its layout was only guessed and its shape is that of `other`, it takes that layout.
Tensor likenedTo(const LoadedTensor& file, const TensorDesc& other);
/// "exact", or "1e-05 + 1e-05·|B|".
std::string formatTolerance(const Tolerance& tolerance);
/// One sentence with the verdict.
std::string conclusionOf(const Comparison& comparison);

}  // namespace tl
