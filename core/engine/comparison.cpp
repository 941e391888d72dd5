#include "core/engine/comparison.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/engine/similarity.h"
#include "core/ops/computation.h"
#include "core/tensor/errors.h"

namespace tl {

Measures Measures::of(const Tensor& a, const Tensor& b, const Tolerance& tolerance) {
    const Difference found = tl::difference(a, b, tolerance);
    const double range = dataRangeOf(b);
    return {found, found.psnr(range), structuralSimilarity(a, b, range)};
}

Tolerance stepTolerance(const ChainStep& step, const Tensor& input, DeviceType a, DeviceType b) {
    if (step.state == StepState::Ready && step.computation->timeLimit()) {
        // Nothing is known about the arithmetic of the user's own kernel.
        const DType type = step.computation->output().dtype;
        return isFloat(type) ? toleranceBetween(type, type) : Tolerance{1};
    }
    if (step.state != StepState::Ready || step.computation->tolerance(1).isExact()) {
        return {};
    }
    const Tolerance one =
        step.computation->tolerance(summarize(input, input.desc().whole()).total().magnitude());
    const double sides = a == DeviceType::Reference || b == DeviceType::Reference ? 1 : 2;
    return {sides * one.absolute, sides * one.relative};
}

Tensor runAlone(Engine& engine, const ChainStep& step, const Tensor& input) {
    if (step.state != StepState::Ready) {
        return input;
    }
    return engine.run(input, {input.desc(), {step}}).output;
}

std::optional<int> Comparison::firstDivergentStep() const {
    const auto found = std::ranges::find(steps, Verdict::Different,
                                         [](const StepJudgement& step) { return step.own.verdict(); });
    return found != steps.end() ? std::optional(static_cast<int>(found - steps.begin()) + 1) : std::nullopt;
}

bool Comparison::matches() const {
    return b ? !firstDivergentStep() : result.difference.verdict() != Verdict::Different;
}

Comparison compareSteps(Engine& engine, const Record& a, const Record& b, const ToleranceOverride& chosen) {
    if (a.input.key != b.input.key) {
        throw UserError(fmt::format(
            "the record was made from another input ({}); to use that one, give the record as the input too",
            b.input.tensor.desc().text()));
    }
    if (const std::size_t shared = b.stepsSharedWith(a.chain);
        shared < std::max(a.steps.size(), b.steps.size())) {
        throw UserError(fmt::format(
            "the record's chain differs from step {} on; give no chain to use the record's", shared + 1));
    }
    Comparison comparison{a, b, b.device.name, b.at(b.steps.size())};
    for (const ChainStep& step : a.chain.steps) {
        const Tensor& input = b.at(step.number - 1);
        const Tolerance tolerance = chosen.over(stepTolerance(step, input, a.device.type, b.device.type));
        const Difference chained = difference(a.at(step.number), b.at(step.number), tolerance);
        const bool inherits = !comparison.steps.empty() && comparison.steps.back().chained.mismatches > 0;
        comparison.steps.push_back(
            {chained,
             inherits ? difference(runAlone(engine, step, input), b.at(step.number), tolerance) : chained,
             tolerance});
        comparison.tolerance = tolerance;
    }
    comparison.result = Measures::of(a.at(a.steps.size()), comparison.resultOfB, comparison.tolerance);
    return comparison;
}

Comparison compareResult(const Record& a, const std::string& fileName, const Tensor& file,
                         const ToleranceOverride& chosen) {
    const Tensor& result = a.at(a.steps.size());
    const Tolerance tolerance = chosen.over(toleranceBetween(result.desc().dtype, file.desc().dtype));
    return {a, std::nullopt, fileName, file, {}, Measures::of(result, file, tolerance), tolerance};
}

Tensor likenedTo(const LoadedTensor& file, const TensorDesc& other) {
    const TensorDesc& desc = file.tensor.desc();
    std::string unbatched = other.layout.name();
    if (other.size.n == 1) {
        std::erase(unbatched, 'n');
    }
    for (const Layout& layout : {other.layout, other.layout.with(Axis::N), Layout::parse(unbatched)}) {
        const TensorDesc likened{desc.dtype, layout, other.size};
        if (file.layoutIsGuessed && likened.shape() == desc.shape()) {
            return file.tensor.reinterpreted(likened);
        }
    }
    return file.tensor;
}

std::string formatTolerance(const Tolerance& tolerance) {
    if (tolerance.relative == 0) {
        return tolerance.absolute == 0 ? "exact" : fmt::format("{:.3g}", tolerance.absolute);
    }
    return fmt::format("{:.3g} + {:.3g}·|B|", tolerance.absolute, tolerance.relative);
}

std::string conclusionOf(const Comparison& comparison) {
    const Difference& result = comparison.result.difference;
    if (const std::optional<int> first = comparison.firstDivergentStep()) {
        return fmt::format("Different: {} is the first to diverge.",
                           comparison.a.chain.steps[*first - 1].label());
    }
    if (!comparison.matches()) {
        return fmt::format("Different: {} of {} values are past the tolerance.", result.beyondTolerance,
                           result.count);
    }
    const bool isIdentical =
        result.mismatches == 0 && std::ranges::all_of(comparison.steps, [](const StepJudgement& step) {
            return step.chained.mismatches == 0;
        });
    return isIdentical ? "Match: identical." : "Match: within tolerance.";
}

}  // namespace tl
