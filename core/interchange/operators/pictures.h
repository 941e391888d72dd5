// A model's pictures have their channels second. Our kernels are fastest with the channels last.
#pragma once

#include "core/interchange/operators/operator.h"

namespace tl::interchange {

/// The tensor as nhwc, where one of three axes is a single row. Throws UserError for other ranks.
int pictureNodeOf(StepBuilder& steps, const GraphTensor& tensor);

/// Runs a step on that picture, and gives its result with the tensor's rank.
GraphTensor onPicture(StepBuilder& steps, const Operation& operation, Values values,
                      const GraphTensor& tensor);

/// The tensor times `scales` plus `shifts` along axis 1, as one convolution. Nothing unless a convolution
/// with those channels makes it.
std::optional<GraphTensor> foldIntoConvolution(StepBuilder& steps, const GraphTensor& tensor,
                                               std::vector<double> scales, std::vector<double> shifts);

/// One axis of a convolution's or a pooling's window.
struct WindowAxis {
    std::int64_t length = 1;
    std::int64_t taps = 1;
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    std::int64_t before = 0;
    std::int64_t after = 0;

    std::int64_t reach() const { return (taps - 1) * dilation + 1; }
    /// Shares out padding as auto_pad does: the odd one goes after, or else before.
    void pad(std::int64_t total, bool putsOddAfter);
};

/// For each axis after the channels of the first input, from the node's strides, dilations and pads.
std::vector<WindowAxis> windowOf(const Call& call, const Shape& taps);

/// The values of strides and pads for a picture. `window` has one axis or two.
Values windowValues(std::vector<WindowAxis> window);
/// The same for another member, as y, x.
Value pairOf(const std::vector<WindowAxis>& window, std::int64_t WindowAxis::* member);

}  // namespace tl::interchange
