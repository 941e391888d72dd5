// From the arrays that a step is given to a layer's weights and bias. These throw UserError.
#pragma once

#include "core/ops/neural/convolution.h"

namespace tl {

struct WeightsReading {
    /// Weights are a tensor whose batch is the output channels.
    Layout layout;
    DType precision = DType::F32;
    int groups = 1;
    bool flips = false;
    /// As for a transposed layer: the array has all inputs and one group's outputs, not the reverse.
    bool groupsInputs = false;
    /// Multiplies the weights before they are rounded: one factor for each output, or one for all.
    std::vector<double> scales{1};
};

ConvolutionWeights weightsOf(const Asset& source, const WeightsReading& reading, std::int64_t inputChannels);

/// `given` has one value for each output or one for all, or is null.
std::vector<float> biasOf(const NumberArray* given, std::int64_t outputs, DType precision);

}  // namespace tl
