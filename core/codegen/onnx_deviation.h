// How far a runtime's result for an exported model may be from the chain's own.
#pragma once

#include <stop_token>

#include "core/pipeline/chain.h"

namespace tl {

class Engine;

struct StepDeviation {
    int step = 0;
    std::string_view operation;
    /// Of the step alone, on the input that it has in the chain.
    double maxAbs = 0;
    std::string cause;
};

struct OnnxDeviation {
    /// Those that are not exact.
    std::vector<StepDeviation> steps;
    /// Of the result, where each of those is off by that much.
    double maxAbs = 0;
    /// Some step meets NaN or infinity, for which runtimes have rules of their own.
    bool hasNonFinite = false;

    /// Runs the chain several times. Throws UserError, DeviceError and Cancelled.
    static OnnxDeviation measure(Engine& engine, const Tensor& input, const Chain& chain,
                                 const std::stop_token& stop);

    /// Whole sentences, each on a line.
    std::string text() const;
};

}  // namespace tl
