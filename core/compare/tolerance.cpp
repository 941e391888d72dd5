#include "core/compare/tolerance.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "core/ops/computation_kinds.h"
#include "core/ops/expansion.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/tile.h"
#include "core/tensor/element.h"
#include "core/tensor/summary.h"

namespace tl {
namespace {

/// The rounding errors of a step's elements on one input.
class ElementBounds {
public:
    ElementBounds(const std::shared_ptr<const Computation>& step, const std::vector<Tensor>& inputs)
        : step_(step),
          inputs_(inputs),
          ceiling_(std::async(std::launch::deferred, ceilingOf, step, inputs)) {}

    /// Gives 0 at once where the element's bound cannot reach `needed`.
    double at(const Dims& position, double needed) const {
        constexpr double kSlowFlops = 64;
        const bool isSlow = step_->flops() > kSlowFlops * static_cast<double>(step_->output().elementCount());
        if (isSlow && std::isfinite(needed) && needed > std::shared_future(ceiling_).get()) {
            return 0;
        }
        return step_->absoluteError(inputs_, position);
    }

    double referenceAt(const Dims& position) const { return step_->reference(inputs_, position); }
    DType type() const { return step_->output().dtype; }

private:
    /// No sum's error comes near this share of the most that its terms can add up to.
    static double ceilingOf(const std::shared_ptr<const Computation>& step,
                            const std::vector<Tensor>& inputs) {
        const double largest = extentOf(inputs.front()).magnitude;
        const double terms = step->outputRange({-largest, largest}).magnitude();
        return terms < limitsOf(DType::F32).high ? 0x1p-7 * terms + 0x1p-126 : HUGE_VAL;
    }

    std::shared_ptr<const Computation> step_;
    TileReader inputs_;
    std::shared_future<double> ceiling_;
};

/// Whether two roundings of an element may differ so, where `sides` of them may have errors.
bool isWithin(const Mismatch& found, const ElementBounds& bounds, int sides, double relative) {
    const DType type = bounds.type();
    const double bound = bounds.at(found.at, found.excess / sides);
    if (std::isinf(bound)) {
        return true;
    }
    if (isFloat(type) && std::isfinite(found.excess)) {
        // Subnormal values are further apart than any share of them says.
        return found.excess <= sides * bound + (type == DType::F16 ? 0x1p-24 : 0x1p-149);
    }
    if (!isFloat(type) && bound < 0.5) {
        return false;
    }
    // A saturated or infinite value hides how far past the limit the true one is, which the reference knows.
    // Kernels also keep a result that is barely past the largest float at that float.
    const double truth = bounds.referenceAt(found.at);
    const double reach =
        bound + (isFloat(type) ? (relative + 0x1p-16) * std::abs(truth) : 1 + relative * std::abs(truth));
    const auto isInReach = [&](double value) {
        return value >= roundTo(type, truth - reach) && value <= roundTo(type, truth + reach);
    };
    return isInReach(found.actual) && isInReach(found.expected);
}

/// A usual magnitude of `count` values that lie `stride` apart from `first` on, or nothing where all are 0.
/// Neither an outlier nor a large majority that is far larger than the rest can raise it.
std::optional<double> usualMagnitude(const Operand& values, std::int64_t first, std::int64_t stride,
                                     std::int64_t count) {
    std::vector<double> sizes;
    sizes.reserve(count);
    for (std::int64_t i = 0; i < count; ++i) {
        if (const auto size = static_cast<double>(std::abs(values.at(first + i * stride)));
            size > 0 && std::isfinite(size)) {
            sizes.push_back(size);
        }
    }
    if (sizes.empty()) {
        return std::nullopt;
    }
    std::ranges::sort(sizes);
    return std::min(sizes[(sizes.size() - 1) / 2], 4 * sizes[(sizes.size() - 1) / 4]);
}

/// The smallest usual magnitude along any long axis through an element, since a row, a column or a channel
/// may have a scale of its own.
double magnitudeAround(const Operand& values, const Dims& at) {
    constexpr std::int64_t kLongAxis = 8;
    constexpr std::int64_t kNeighbours = 33;
    const TensorDesc& desc = values.tensor.desc();
    const std::int64_t index = at.dot(desc.strides());
    const auto along = [&](std::int64_t place, std::int64_t length, std::int64_t stride) {
        const std::int64_t count = std::min(kNeighbours, length);
        const std::int64_t first = std::clamp<std::int64_t>(place - count / 2, 0, length - count);
        return usualMagnitude(values, index + (first - place) * stride, stride, count);
    };
    std::optional<double> least;
    for (const Axis axis : desc.layout.axes()) {
        if (const auto usual = desc.size[axis] >= kLongAxis
                                   ? along(at[axis], desc.size[axis], desc.strides()[axis])
                                   : std::nullopt) {
            least = std::min(least.value_or(HUGE_VAL), *usual);
        }
    }
    return least ? *least : along(index, desc.elementCount(), 1).value_or(0);
}

/// Where an element of the result was before the moves. Nothing for one that they filled in.
std::optional<Dims> sourceOf(const Derivation& derivation, Dims at) {
    for (const std::shared_ptr<const Computation>& move : derivation.moves) {
        const auto* rearrangement = as<Rearrangement>(*move);
        at = rearrangement ? rearrangement->sourceOf(at)
                           : move->input().positionOf(at.dot(move->output().strides()));
        if (!move->input().whole().contains(at)) {
            return std::nullopt;
        }
    }
    return at;
}

Tolerance overridden(Tolerance usual, const ToleranceOverride& chosen) {
    usual.relative = chosen.relative.value_or(usual.relative);
    return chosen.absolute ? Tolerance{*chosen.absolute, usual.relative} : usual;
}

}  // namespace

double relativeToleranceOf(const Operand& first, const Operand& second, int layers) {
    constexpr int kFloatBits = 24;
    constexpr int kHalfBits = 11;
    if (first.significantBits() == 0 && second.significantBits() == 0) {
        return 0;
    }
    const auto bitsOf = [](const Operand& side) {
        return side.significantBits() > 0 ? side.significantBits() : kFloatBits;
    };
    const int bits = std::min(bitsOf(first), bitsOf(second));
    // The errors of a model's layers add up like a random walk, and later layers enlarge those of earlier
    // ones.
    const double growth = layers > 1 ? 4 * std::sqrt(layers) : 1;
    if (bits >= kFloatBits) {
        return growth * (bits == kFloatBits ? 1e-5 : 1e-12);
    }
    return growth * std::ldexp(1e-3, kHalfBits - bits);
}

Tolerance stepTolerance(const std::shared_ptr<const Computation>& step, const std::vector<Tensor>& inputs,
                        int sides, const ToleranceOverride& chosen) {
    const std::optional<double> error = step->relativeError();
    if (!error) {
        return overridden({}, chosen);
    }
    // Both sides are rounded to the output type, which can leave them one step apart.
    const DType type = step->output().dtype;
    const double rounding = isFloat(type) ? std::ldexp(2.0, -significantBitsOf(type)) : 0;
    const bool isNarrowInteger = !isFloat(type) && sizeOf(type) < 4;
    const double relative = isNarrowInteger ? 0 : sides * *error + rounding;
    return overridden({isFloat(type) ? 0.0 : sides, relative,
                       [=, bounds = ElementBounds(step, inputs)](const Mismatch& found) {
                           return isWithin(found, bounds, sides, relative);
                       }},
                      chosen);
}

std::optional<Derivation> derivationOf(std::span<const ChainStep> steps,
                                       const std::function<Tensor(int)>& valuesAt) {
    std::vector<std::shared_ptr<const Computation>> moves;
    for (std::size_t node = steps.size(); node > 0; node = steps[node - 1].inputs.front()) {
        const ChainStep& step = steps[node - 1];
        if (step.state == StepState::Disabled) {
            continue;
        }
        if (step.state != StepState::Ready || step.inputs.empty() ||
            !isFloat(step.computation->output().dtype)) {
            break;
        }
        if (!is<Rearrangement>(*step.computation) && !is<Reinterpretation>(*step.computation)) {
            Derivation derivation{step.computation, {}, moves};
            std::ranges::transform(step.inputs, std::back_inserter(derivation.inputs), valuesAt);
            return derivation;
        }
        moves.push_back(step.computation);
    }
    return std::nullopt;
}

Tolerance fileTolerance(const Operand& result, const Operand& file,
                        const std::optional<Derivation>& derivation, const ToleranceOverride& chosen) {
    const auto* model = derivation ? as<ExpandedComputation>(*derivation->step) : nullptr;
    const int layers = model ? model->expansion().depthOf(model->expansion().output) : 1;
    const double relative = chosen.relative.value_or(relativeToleranceOf(result, file, layers));
    if (relative == 0) {
        return overridden({}, chosen);
    }
    const auto bounds =
        derivation ? std::make_shared<ElementBounds>(derivation->step, derivation->inputs) : nullptr;
    const std::shared_future largest =
        std::async(std::launch::deferred, [file] {
            return file.stored && file.stored->wideValues ? HUGE_VAL : extentOf(file.tensor).magnitude;
        }).share();
    const auto allows = [=](const Mismatch& found) {
        if (!std::isfinite(found.excess)) {
            return false;
        }
        const bool isInReach = found.excess <= relative * std::shared_future(largest).get();
        const double excess = found.excess - (isInReach ? relative * magnitudeAround(file, found.at) : 0);
        const std::optional<Dims> source =
            excess > 0 && derivation ? sourceOf(*derivation, found.at) : std::nullopt;
        return excess <= (source ? 2 * bounds->at(*source, excess / 2) : 0);
    };
    return overridden({0, relative, allows}, chosen);
}

}  // namespace tl
