#pragma once

#include <cmath>

#include "core/engine/layer_runner.h"

namespace tl {

/// What a table of layers says of one.
struct LayerFigures {
    /// Of its finite values.
    Interval range{HUGE_VAL, -HUGE_VAL};
    /// The root of their mean square.
    double rms = 0;
    std::int64_t count = 0;
    std::int64_t zeros = 0;
    std::int64_t nans = 0;
    std::int64_t infinities = 0;
    double ms = 0;
    std::string schedule;
    /// Why the device gave no values.
    std::string fault;

    static LayerFigures of(const Tensor& values);
    /// Throws DeviceError and Cancelled.
    static LayerFigures measure(Device& device, LayerRunner& runner, const Layer& layer);

    bool isFinite() const { return nans + infinities == 0; }
};

}  // namespace tl
