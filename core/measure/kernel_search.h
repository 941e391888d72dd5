#pragma once

#include "core/measure/tuner.h"

namespace tl {

struct SearchedKernel {
    int step = 0;
    /// The first trial is the step as it was. A trial's schedule has its values, as in "GROUP=16, local=8×8".
    TunedNode node;
    /// The step with the winner's values.
    Step tuned;
};

/// Times every combination of the values that each `custom_kernel` lists under `search`. One that fails, or
/// whose output differs from the step's own, cannot win. Throws UserError, DeviceError and Cancelled.
std::vector<SearchedKernel> searchKernels(Engine& engine, const Tensor& input, const Pipeline& pipeline,
                                          const TuningProgress& progress, const std::stop_token& stop = {});

/// Lays a winner's defines and local size over a step.
Step withWinner(Step step, const SearchedKernel& searched);

}  // namespace tl
