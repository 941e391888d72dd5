#pragma once

#include "core/compare/expected_file.h"
#include "core/compare/layer_comparison.h"

namespace tl {

/// A's values against B's.
struct ErrorMetrics {
    Difference difference;
    double psnr = 0;
    std::optional<double> ssim;

    /// Throws UserError where the sizes differ.
    static ErrorMetrics of(const Operand& a, const Operand& b, const Tolerance& tolerance);
};

/// One step on two devices.
struct StepVerdict {
    /// Of the two chains' outputs, with whatever they inherited.
    Difference chained;
    /// Of the step alone, on B's input. This decides the verdict.
    Difference own;
    ToleranceSummary tolerance;
};

/// How many of two devices may have rounding errors.
int sidesWithErrors(DeviceType a, DeviceType b);

/// The tolerance of a step that took `inputs` and gave `output` on B, doubled where neither device is the
/// reference.
Tolerance toleranceBetween(DeviceType a, DeviceType b, const ChainStep& step,
                           const std::vector<Tensor>& inputs, const Tensor& output,
                           const ToleranceOverride& chosen = {});
/// `alone` is A's output for B's input, where that is not A's own input too.
StepVerdict judgeStep(const Tensor& a, const std::optional<Tensor>& alone, const Tensor& b,
                      const Tolerance& tolerance);
/// Throws DeviceError.
Tensor runAlone(Engine& engine, const ChainStep& step, const std::vector<Tensor>& inputs);

struct Comparison {
    Record a;
    /// Absent where B is a plain file.
    std::optional<Record> b;
    /// B's device or file.
    std::string nameOfB;
    Operand resultOfA;
    Operand resultOfB;
    /// One for each step, where B has steps.
    std::vector<StepVerdict> steps;
    /// Of the two results, with the last step's tolerance or the file's.
    ErrorMetrics result;
    ToleranceSummary tolerance;
    FormDifference form;
    /// Of the input, A's steps and B.
    std::vector<Note> notes;
    /// One for each model of which B has layers.
    std::vector<LayerComparison> models;

    /// As "STEP/TENSOR".
    std::optional<std::string> firstDivergentLayer() const;
    /// Counted from 1.
    std::optional<int> firstDivergentStep() const;
    bool matches() const;
    /// Such as "identical", or "same values, other layout".
    std::string_view verdictWords() const;
};

/// `engine` is the one that made `a`. Throws UserError where the two sides cannot be compared.
Comparison compareSteps(Engine& engine, const Record& a, const Record& b, const LayerSources& layersOfB = {},
                        const ToleranceOverride& chosen = {}, const std::stop_token& stop = {});

/// Compares the layers of the record's models with those of a dump. Nothing where the dump has none of them.
std::optional<Comparison> compareWithDump(Engine& engine, const Record& a, const std::string& dumpName,
                                          const LayerDump& dump, const ToleranceOverride& chosen = {},
                                          const std::stop_token& stop = {});

struct FileComparisonOptions {
    ToleranceOverride tolerance;
    /// The layout of a flat file, where it is not the result's.
    std::optional<Layout> order;
    /// How the input's file stores its values, where no step stands between them and the result.
    std::optional<StoredForm> inputForm;
};

/// A file's values as they are set against a result, and how far they may be from it.
struct FileReading {
    Expected expected;
    Tolerance tolerance;
};

/// Reads the file in the result's order, or in another where only that makes its values match. Throws
/// UserError where the sizes differ.
FileReading readForComparison(const Operand& result, const std::optional<Derivation>& derivation,
                              const LoadedTensor& file, const FileComparisonOptions& options = {});

/// Throws UserError where the sizes differ.
Comparison compareResult(const Record& a, const std::string& fileName, const LoadedTensor& file,
                         const FileComparisonOptions& options = {});

/// One sentence with the verdict.
std::string conclusionOf(const Comparison& comparison);

}  // namespace tl
