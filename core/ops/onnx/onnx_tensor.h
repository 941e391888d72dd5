// A step's inputs and result in an ONNX graph. "Planes" are a tensor's four axes in the order NCHW.
#pragma once

#include "core/ops/arguments.h"
#include "core/ops/common/border.h"
#include "core/ops/computation.h"
#include "core/ops/onnx/onnx_graph.h"

namespace tl {

/// It stays planes from one step to the next, and goes back to its own layout only where that is asked for.
class OnnxTensor {
public:
    // Both take values of the description's type.
    static OnnxTensor ofPlanes(const OnnxValue& value, const TensorDesc& desc) { return {value, desc, true}; }
    static OnnxTensor ofStored(const OnnxValue& value, const TensorDesc& desc) {
        return {value, desc, false};
    }
    /// The step's output from planes of any type, rounded and saturated as its kernels do.
    static OnnxTensor resultOf(const Computation& step, const OnnxValue& planes);

    OnnxValue stored() const;
    OnnxValue planes() const;
    OnnxValue floats() const { return planes().as(StoredType::F32); }
    /// Planes of the narrowest float type that holds every value.
    OnnxValue exactFloats() const { return planes().as(exactFloatTypeOf(desc_.dtype)); }

    static StoredType exactFloatTypeOf(DType type);

private:
    OnnxTensor(OnnxValue value, TensorDesc desc, bool isPlanar)
        : value_(std::move(value)), desc_(std::move(desc)), isPlanar_(isPlanar) {}

    OnnxValue value_;
    TensorDesc desc_;
    bool isPlanar_;
};

/// Rounded to that type. An integer type saturates, and takes NaN for 0 where there may be one.
OnnxValue roundedTo(DType type, const OnnxValue& value, bool mayBeNan);

// These work on planes.

/// Where an axis is among them.
constexpr std::int64_t placeOf(Axis axis) {
    return static_cast<std::int64_t>(axis);
}
Shape planesShape(const Dims& size);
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
