#include "core/ops/fusion/fault_count.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/base/parallel.h"
#include "core/ops/fusion/broadcast.h"
#include "core/ops/fusion/elementwise.h"
#include "core/ops/fusion/epilogue.h"
#include "core/ops/tile.h"
#include "core/ops/users_kernel.h"

namespace tl {
namespace {

/// Calls `count(index, counts)` for each index below `elements`, on all cores.
template <class Count>
std::vector<FaultCounts> countInChunks(std::int64_t elements, std::size_t steps, Count count) {
    constexpr std::int64_t kChunk = 1 << 16;
    std::vector<FaultCounts> total(steps);
    std::mutex adding;
    parallelFor((elements + kChunk - 1) / kChunk, [&](std::int64_t chunk) {
        std::vector<FaultCounts> counts(steps);
        for (std::int64_t i = chunk * kChunk; i < std::min(elements, (chunk + 1) * kChunk); ++i) {
            count(i, counts);
        }
        const std::scoped_lock lock(adding);
        for (std::size_t step = 0; step < steps; ++step) {
            total[step] += counts[step];
        }
    });
    return total;
}

std::vector<FaultCounts> countByInput(const ElementwiseComputation& computation, const Tensor& input,
                                      const TensorDesc& output) {
    const std::vector<const ElementwiseComputation*> steps = computation.parts();
    std::vector<std::vector<InputCheck>> checks(steps.size());
    std::ranges::transform(steps, checks.begin(), &ElementwiseComputation::checks);
    const std::int64_t run = std::max<std::int64_t>(1, output.strides().c);
    const std::int64_t spread = output.size.c / input.desc().size.c;
    return countInChunks(
        output.elementCount(), steps.size(), [&](std::int64_t index, std::vector<FaultCounts>& counts) {
            const std::int64_t channel = index / run % output.size.c;
            double value = input.at(spread == 1 ? index : index / (run * spread) * run + index % run);
            for (std::size_t i = 0; i < steps.size(); ++i) {
                value =
                    i == 0 ? value : roundTo(steps[i]->input().dtype, steps[i - 1]->apply(value, channel));
                for (const InputCheck& check : checks[i]) {
                    counts[i][check.fault] += check.isFaulty(value, channel) ? 1 : 0;
                }
            }
        });
}

}  // namespace

bool mayHaveFaults(const Computation& computation, const Interval& input) {
    if (const auto* perElement = dynamic_cast<const ElementwiseComputation*>(&computation)) {
        return std::ranges::any_of(
            perElement->parts(), [](const ElementwiseComputation* step) { return !step->checks().empty(); });
    }
    if (is<BroadcastComputation>(computation) || hasEpilogue(computation)) {
        return true;
    }
    if (is<KernelFreeComputation>(computation)) {
        return false;
    }
    const DType to = computation.output().dtype;
    if (is<UsersKernel>(computation)) {
        // Only what the user's own kernel wrote can be looked at, and an integer shows nothing.
        return isFloat(to);
    }
    const Interval range = computation.outputRange(input);
    return (isFloat(computation.input().dtype) && !isFloat(to)) || !fitsType(range.low, to) ||
           !fitsType(range.high, to);
}

bool mayHaveFaults(const Computation& computation) {
    return !computation.inputs().empty() && mayHaveFaults(computation, limitsOf(computation.input().dtype));
}

bool countsInKernel(const Computation& computation) {
    return is<ElementwiseComputation>(computation) || is<BroadcastComputation>(computation) ||
           hasEpilogue(computation) || !isFloat(computation.output().dtype);
}

std::vector<FaultCounts> countFaults(const Computation& computation, const std::vector<Tensor>& inputs,
                                     const Tensor& output, const Region& outputRegion) {
    const TensorDesc& desc = output.desc();
    if (const auto* perElement = dynamic_cast<const ElementwiseComputation*>(&computation)) {
        return countByInput(*perElement, inputs.front(), desc);
    }
    // The reference is slow, so it is asked only about the values that a fault would leave.
    const TileReader in(inputs, computation.inputTiles(outputRegion));
    const Interval limits = limitsOf(desc.dtype);
    const RangeFault nonFinite =
        is<BroadcastComputation>(computation) ? RangeFault::NotFinite : RangeFault::Overflowed;
    const bool mayBeNan = isFloat(computation.input().dtype) || is<BroadcastComputation>(computation);
    return countInChunks(desc.elementCount(), 1, [&](std::int64_t index, std::vector<FaultCounts>& counts) {
        const double stored = output.at(index);
        const auto position = [&] { return outputRegion.origin + desc.positionOf(index); };
        if (isFloat(desc.dtype)) {
            counts[0][nonFinite] +=
                !std::isfinite(stored) && computation.hasFiniteTerms(in, position()) ? 1 : 0;
        } else if (stored == limits.low || stored == limits.high || (stored == 0 && mayBeNan)) {
            const double value = computation.reference(in, position());
            counts[0][std::isnan(value) ? RangeFault::NanAsZero : RangeFault::Saturated] +=
                fitsType(value, desc.dtype) ? 0 : 1;
        }
    });
}

}  // namespace tl
