#include "core/compare/comparison.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/compare/similarity.h"
#include "core/ops/users_kernel.h"
#include "core/pipeline/taken_results.h"

namespace tl {

ErrorMetrics ErrorMetrics::of(const Operand& a, const Operand& b, const Tolerance& tolerance) {
    const Difference found = tl::difference(a, b, tolerance);
    const double range = dataRangeOf(b.tensor);
    return {found, found.psnr(range), structuralSimilarity(a.tensor, b.tensor, range)};
}

int sidesWithErrors(DeviceType a, DeviceType b) {
    return a == DeviceType::Reference || b == DeviceType::Reference ? 1 : 2;
}

Tolerance toleranceBetween(DeviceType a, DeviceType b, const ChainStep& step,
                           const std::vector<Tensor>& inputs, const Tensor& output,
                           const ToleranceOverride& chosen) {
    if (step.state != StepState::Ready) {
        return {chosen.absolute.value_or(0), chosen.relative.value_or(0)};
    }
    // A model before it may have had another precision on B.
    if (step.expansion || !std::ranges::equal(
                              inputs, step.computation->inputs(), {},
                              [](const Tensor& input) { return input.desc().dtype; }, &TensorDesc::dtype)) {
        const Tensor coarser =
            convertedTo(output, step.expansion ? step.computation->output().dtype : DType::F16);
        return isFloat(output.desc().dtype)
                   ? fileTolerance(
                         coarser, output,
                         step.expansion ? std::optional(Derivation{step.computation, inputs}) : std::nullopt,
                         chosen)
                   : Tolerance{chosen.absolute.value_or(1), chosen.relative.value_or(0)};
    }
    if (is<UsersKernel>(*step.computation)) {
        // Nothing is known about the arithmetic of the user's own kernel.
        return isFloat(output.desc().dtype)
                   ? fileTolerance(output, output, {}, chosen)
                   : Tolerance{chosen.absolute.value_or(1), chosen.relative.value_or(0)};
    }
    return stepTolerance(step.computation, inputs, sidesWithErrors(a, b), chosen);
}

StepVerdict judgeStep(const Tensor& a, const std::optional<Tensor>& alone, const Tensor& b,
                      const Tolerance& tolerance) {
    const Difference chained = difference(a, b, tolerance, alone ? Counting::VerdictOnly : Counting::Exact);
    return {chained, alone ? difference(*alone, b, tolerance) : chained, tolerance.summary()};
}

Tensor runAlone(Engine& engine, const ChainStep& step, const std::vector<Tensor>& inputs) {
    if (step.state != StepState::Ready) {
        return inputs.front();
    }
    std::vector<Tensor> suited;
    std::ranges::transform(
        inputs, step.computation->inputs(), std::back_inserter(suited),
        [](const Tensor& input, const TensorDesc& desc) { return convertedTo(input, desc.dtype); });
    return engine.runAlone(step, suited).output;
}

std::optional<int> Comparison::firstDivergentStep() const {
    if (const auto model = std::ranges::find_if(models, &LayerComparison::firstDivergent);
        !b && model != models.end()) {
        return model->step;
    }
    const auto found = std::ranges::find(steps, Verdict::Different,
                                         [](const StepVerdict& step) { return step.own.verdict(); });
    return found != steps.end() ? std::optional(static_cast<int>(found - steps.begin()) + 1) : std::nullopt;
}

std::optional<std::string> Comparison::firstDivergentLayer() const {
    const auto found = std::ranges::find_if(models, &LayerComparison::firstDivergent);
    return found != models.end() ? std::optional(found->addressOf(*found->firstDivergent())) : std::nullopt;
}

bool Comparison::matches() const {
    return b || !models.empty() ? !firstDivergentStep()
                                : form.verdictOn(result.difference) != Verdict::Different;
}

std::string_view Comparison::verdictWords() const {
    if (!b && models.empty()) {
        return form.wordsFor(result.difference);
    }
    const bool isIdentical =
        std::ranges::all_of(steps, [](const StepVerdict& step) { return step.chained.mismatches == 0; }) &&
        std::ranges::all_of(models, [](const LayerComparison& model) { return model.own().mismatches == 0; });
    if (!matches()) {
        return nameOf(Verdict::Different);
    }
    return nameOf(isIdentical ? Verdict::Identical : Verdict::WithinTolerance);
}

Comparison compareSteps(Engine& engine, const Record& a, const Record& b, const LayerSources& layersOfB,
                        const ToleranceOverride& chosen, const std::stop_token& stop) {
    if (a.input.valuesKey != b.input.valuesKey) {
        throw UserError(fmt::format(
            "the record was made from another input ({}); to use that one, give the record as the input too",
            b.input.tensor.desc().text()));
    }
    if (const std::size_t shared = b.stepsSharedWith(a.chain);
        shared < std::max(a.steps.size(), b.steps.size())) {
        throw UserError(fmt::format(
            "the record's chain differs from step {} on; give no chain to use the record's", shared + 1));
    }
    Comparison comparison{a, b, b.device.name, a.at(a.steps.size()), b.at(b.steps.size())};
    Tolerance tolerance;
    for (const ChainStep& step : a.chain.steps) {
        const std::vector<Tensor> inputs = b.inputsOf(step);
        tolerance = toleranceBetween(a.device.type, b.device.type, step, inputs, b.at(step.number), chosen);
        if (step.expansion) {
            const LayerComparison& model = comparison.models.emplace_back(
                compareLayers(engine,
                              {&step, prefixOf(a.pipeline.steps, step.number), a.inputsOf(step), inputs,
                               layersOfB(step.number), sidesWithErrors(a.device.type, b.device.type), chosen},
                              stop));
            comparison.steps.push_back(
                {difference(a.at(step.number), b.at(step.number)), model.own(), {0, 0, true}});
            continue;
        }
        const bool inherits = std::ranges::any_of(step.inputs, [&](int node) {
            return node > 0 && comparison.steps[node - 1].chained.mismatches > 0;
        });
        comparison.steps.push_back(judgeStep(
            a.at(step.number), inherits ? std::optional(runAlone(engine, step, inputs)) : std::nullopt,
            b.at(step.number), tolerance));
    }
    comparison.result = ErrorMetrics::of(comparison.resultOfA, comparison.resultOfB, tolerance);
    comparison.tolerance = tolerance.summary();
    comparison.notes = a.notes();
    for (const ChainStep& step : b.chain.steps) {
        if (const std::string& fallback = b.steps[step.number - 1].fallback; !fallback.empty()) {
            comparison.notes.push_back(step.note(NoteKind::Fallback, "on B, " + fallback));
        }
    }
    return comparison;
}

std::optional<Comparison> compareWithDump(Engine& engine, const Record& a, const std::string& dumpName,
                                          const LayerDump& dump, const ToleranceOverride& chosen,
                                          const std::stop_token& stop) {
    std::vector<LayerComparison> models;
    std::size_t matched = 0;
    for (const ChainStep& step : a.chain.steps) {
        const std::string prefix = prefixOf(a.pipeline.steps, step.number);
        if (step.expansion && !dump.filesOf(*step.expansion, prefix).empty()) {
            models.push_back(compareLayers(
                engine,
                {&step, prefix, a.inputsOf(step), {}, dump.sourceFor(step.expansion, prefix), 0, chosen},
                stop));
            matched += models.back().layers.size();
        }
    }
    if (models.empty()) {
        return std::nullopt;
    }
    // The two results are the model's output, or else the last layer that the dump has.
    const LayerComparison& last = models.back();
    const bool hasOutput = std::ranges::count(last.layers, last.model->output, &LayerVerdict::layer) > 0;
    const std::size_t shown = hasOutput ? last.model->output : last.layers.back().layer;
    const Tensor ours = hasOutput
                            ? a.at(last.step)
                            : engine.run(a.input.tensor, a.chain, {.take = {{last.step, shown}}}).output;
    const Tensor theirs = dump.sourceFor(last.model, last.prefix)(shown).value();
    const Tolerance tolerance = fileTolerance(
        ours, theirs, {},
        {chosen.absolute,
         chosen.relative.value_or(relativeToleranceOf(ours, theirs, last.model->depthOf(shown)))});
    Comparison comparison{a,
                          std::nullopt,
                          dumpName,
                          ours,
                          theirs,
                          {},
                          ErrorMetrics::of(ours, theirs, tolerance),
                          tolerance.summary(),
                          {},
                          a.notes(),
                          models};
    if (matched < dump.size()) {
        comparison.notes.push_back(
            {NoteKind::Input,
             fmt::format(
                 "{} of B's {} tensors are constants, or have no layer of their name, and were not compared",
                 dump.size() - matched, dump.size())});
    }
    return comparison;
}

FileReading readForComparison(const Operand& result, const std::optional<Derivation>& derivation,
                              const LoadedTensor& file, const FileComparisonOptions& options) {
    const TensorDesc& desc = result.tensor.desc();
    const auto toleranceFor = [&](const Operand& values) {
        return fileTolerance(result, values, derivation, options.tolerance);
    };
    const auto matches = [&](const Operand& values) {
        return difference(result, values, toleranceFor(values), Counting::VerdictOnly).verdict() !=
               Verdict::Different;
    };
    Expected expected = readAgainst(file, desc, options.order);
    if (expected.values.tensor.desc().size != desc.size &&
        file.tensor.desc().elementCount() == desc.elementCount()) {
        desc.requireKnownLayout("the comparison");
    }
    requireSameSize(desc, expected.values.tensor.desc());

    // A flat file's shape cannot show its order, and nor can one with as many channels as rows and columns.
    const bool mayBeMisread = !options.order && (file.layoutIsGuessed || isFlat(file.tensor.desc())) &&
                              desc.size.c > 1 && desc.layout.rank() > 2 && !desc.isLayoutAmbiguous;
    if (mayBeMisread && !matches(expected.values)) {
        for (const TensorDesc& reading : desc.readings()) {
            if (const Operand values = readAgainst(file, desc, reading.layout).values; matches(values)) {
                return {{values, true}, toleranceFor(values)};
            }
        }
    }
    return {expected, toleranceFor(expected.values)};
}

Comparison compareResult(const Record& a, const std::string& fileName, const LoadedTensor& file,
                         const FileComparisonOptions& options) {
    const Operand result(a.at(a.steps.size()), options.inputForm);
    const auto [expected, tolerance] = readForComparison(
        result, derivationOf(a.chain.steps, [&](int number) { return a.at(number); }), file, options);
    Comparison comparison{a,
                          std::nullopt,
                          fileName,
                          result,
                          expected.values,
                          {},
                          ErrorMetrics::of(result, expected.values, tolerance),
                          tolerance.summary(),
                          expected.formAgainst(result),
                          a.notes()};
    for (const Note& note : file.notes) {
        comparison.notes.push_back({note.kind, "in B, " + note.text});
    }
    return comparison;
}

std::string conclusionOf(const Comparison& comparison) {
    const Difference& result = comparison.result.difference;
    std::string findings;
    for (const LayerComparison& model : comparison.models) {
        std::ranges::for_each(model.findings(),
                              [&](const std::string& sentence) { findings += " " + sentence; });
    }
    if (const std::optional<int> first = comparison.firstDivergentStep()) {
        return fmt::format("Different: {} is the first to diverge.{}",
                           comparison.a.chain.steps[*first - 1].label(), findings);
    }
    if (comparison.matches() && (!comparison.steps.empty() || !comparison.models.empty()) &&
        result.mismatches > 0) {
        return fmt::format(
            "Match: each {} is within its tolerance when run alone on B's input. Along the chain, the "
            "results come to differ by up to {:.4g}.{}",
            comparison.models.empty() ? "step" : "layer", result.maxAbs, findings);
    }
    if (comparison.matches()) {
        const bool namesTypes = comparison.form.hasOtherType && result.mismatches == 0;
        return fmt::format("Match: {}{}.", comparison.verdictWords(),
                           namesTypes
                               ? fmt::format(" (A is {}, and B is {})", comparison.resultOfA.typeName(),
                                             comparison.resultOfB.typeName())
                               : "");
    }
    if (result.verdict() != Verdict::Different) {
        return fmt::format(
            "Different: {0} (A is {1}, and B is {2}). Where that is meant, add --against-layout {2}.",
            comparison.verdictWords(), comparison.resultOfA.tensor.desc().layout.name(),
            comparison.resultOfB.tensor.desc().layout.name());
    }
    return fmt::format("Different: {} of {} values are past the tolerance.", result.beyondTolerance,
                       result.count);
}

}  // namespace tl
