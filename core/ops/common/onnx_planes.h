// What operations do to planes, a tensor's four axes in the order NCHW, when they write their ONNX form.
#pragma once

#include "core/ops/arguments.h"
#include "core/ops/common/border.h"
#include "core/ops/computation.h"
#include "core/ops/onnx/onnx_tensor.h"

namespace tl {

/// The step's output from planes of any type, rounded and saturated as its kernels do.
OnnxTensor resultOfPlanes(const Computation& step, const OnnxValue& planes);

/// Where an axis is among the planes' four.
constexpr std::int64_t placeOf(Axis axis) {
    return static_cast<std::int64_t>(axis);
}
/// The shape of a list that varies along one axis, and is broadcast along the others.
Shape shapeAlong(Axis axis, std::int64_t length);
/// A constant of the type of `like`, with `valueAt(i)` at each place along one axis.
OnnxValue constantAlong(const OnnxValue& like, Axis axis, std::int64_t length,
                        const std::function<double(std::int64_t)>& valueAt);
OnnxValue channelOf(const OnnxValue& planes, std::int64_t channel);
/// `colors`, followed by the last channel of `planes` where the description has alpha.
OnnxValue withAlphaOf(const OnnxValue& colors, const OnnxValue& planes, const TensorDesc& desc);
/// The places `indices` of an axis that is `length` long.
OnnxValue picked(const OnnxValue& planes, Axis axis, std::int64_t length, const Shape& indices);
OnnxValue padded(const OnnxValue& planes, const Sides& pads, double fill);
/// With the border that `taps` centred taps reach.
OnnxValue bordered(const OnnxValue& planes, const Dims& size, Pair taps, Border border, double fill = 0);
/// `borderIndex` of whole-numbered floats. For a constant border, they count from one sample before the
/// first.
OnnxValue borderIndices(const OnnxValue& indices, Border border, std::int64_t size);
/// Each of the `channels` with one kernel, wherever that fits. The weights come row by row.
OnnxValue correlated(const OnnxValue& planes, std::int64_t channels, Pair taps,
                     const std::vector<double>& weights);

}  // namespace tl
