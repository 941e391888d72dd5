#pragma once

#include "core/compare/difference.h"
#include "core/pipeline/chain.h"

// How far two results may differ. No bound is absolute, but for one level of an integer, and none depends on
// a value that has no part in the element.
namespace tl {

/// What the user sets in place of the tolerance that applies.
struct ToleranceOverride {
    /// It replaces each element's own bound too.
    std::optional<double> absolute;
    std::optional<double> relative;
};

/// For a step's outputs on these inputs, where `sides` of the two may have rounding errors: 1 against the
/// reference, else 2.
Tolerance stepTolerance(const std::shared_ptr<const Computation>& step, const std::vector<Tensor>& inputs,
                        int sides = 1, const ToleranceOverride& chosen = {});

/// About a hundred roundings of f32, or one of a narrower type, and more after several `layers` of a model. 0
/// between integers.
double relativeToleranceOf(const Operand& first, const Operand& second, int layers = 1);

/// The last step that computed a result's values, with its inputs, and the steps that only moved them since.
struct Derivation {
    std::shared_ptr<const Computation> step;
    std::vector<Tensor> inputs;
    /// The last one first.
    std::vector<std::shared_ptr<const Computation>> moves;
};

/// The result is that of the last of `steps`. Nothing where no step computes, or the result is integers.
/// `valuesAt` gives the output of the step with that number, or the input for 0.
std::optional<Derivation> derivationOf(std::span<const ChainStep> steps,
                                       const std::function<Tensor(int)>& valuesAt);

/// For a result against values from elsewhere, whose arithmetic is not known. It goes by the coarser of the
/// two types. A value near 0 is often what is left of larger terms, so it may also be off by that share of
/// the values around it, and by the rounding errors of the terms in its derivation.
Tolerance fileTolerance(const Operand& result, const Operand& file,
                        const std::optional<Derivation>& derivation = {},
                        const ToleranceOverride& chosen = {});

}  // namespace tl
