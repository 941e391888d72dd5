#pragma once

#include <functional>

#include "core/ops/loops/snippet.h"
#include "core/ops/range_fault.h"

namespace tl {

/// Tells from its input alone which values a per-element step does not get through whole.
struct InputCheck {
    RangeFault fault = RangeFault::Saturated;
    /// For each output channel, the inputs without the fault. Its ends are values of the input's type.
    std::vector<Interval> harmless;

    bool isFaulty(double value, std::int64_t channel) const;
    /// Passes the values on as they are, and adds the faulty ones to the kernel's tally number `counter`.
    Snippet snippet(DType input, int counter) const;
};

/// -1 below the interval, 0 inside it, and 1 above it or for NaN.
int sideOf(double value, const Interval& interval);

/// The finite values of `type` for which `side` gives 0. It gives -1 for those on one side of them, and 1 for
/// those on the other. Where there are none, the interval's low end is above its high end.
Interval harmlessInputs(DType type, const std::function<int(double)>& side);

}  // namespace tl
