#include "core/ops/onnx/onnx_tensor.h"

#include <algorithm>

namespace tl {
namespace {

/// All four, slowest first.
std::vector<Axis> memoryOrderOf(const Layout& layout) {
    std::vector<Axis> axes;
    std::ranges::copy_if(kAllAxes, std::back_inserter(axes),
                         [&](Axis axis) { return std::ranges::count(layout.axes(), axis) == 0; });
    std::ranges::copy(layout.axes(), std::back_inserter(axes));
    return axes;
}

/// An array of the shape `given` with its axes in the order `from`, as one of `wanted` in the order `to`.
OnnxValue reordered(OnnxValue value, const Dims& size, const Shape& given, const std::vector<Axis>& from,
                    const Shape& wanted, const std::vector<Axis>& to) {
    const auto lengthsIn = [&](const std::vector<Axis>& axes) {
        Shape lengths(axes.size());
        std::ranges::transform(axes, lengths.begin(), [&](Axis axis) { return size[axis]; });
        return lengths;
    };
    Shape order;
    Shape orderOfLongAxes;
    for (const Axis axis : to) {
        order.push_back(std::ranges::find(from, axis) - from.begin());
        orderOfLongAxes.insert(orderOfLongAxes.end(), size[axis] > 1 ? 1 : 0, order.back());
    }
    if (std::ranges::is_sorted(orderOfLongAxes)) {
        return given == wanted ? value : value.reshaped(wanted);
    }
    value = (given == lengthsIn(from) ? value : value.reshaped(lengthsIn(from))).transposed(order);
    return wanted == lengthsIn(to) ? value : value.reshaped(wanted);
}

}  // namespace

OnnxValue OnnxTensor::stored() const {
    return isPlanar_
               ? reordered(value_, desc_.size, planesShape(desc_.size), {kAllAxes.begin(), kAllAxes.end()},
                           desc_.shape(), memoryOrderOf(desc_.layout))
               : value_;
}

OnnxValue OnnxTensor::planes() const {
    return isPlanar_ ? value_
                     : reordered(value_, desc_.size, desc_.shape(), memoryOrderOf(desc_.layout),
                                 planesShape(desc_.size), {kAllAxes.begin(), kAllAxes.end()});
}

StoredType OnnxTensor::exactFloatTypeOf(DType type) {
    return type == DType::U32 || type == DType::S32 ? StoredType::F64 : StoredType::F32;
}

OnnxValue roundedTo(DType type, const OnnxValue& value, bool mayBeNan) {
    if (isFloat(type) || value.type() == storedTypeOf(type)) {
        return value.as(storedTypeOf(type));
    }
    OnnxValue whole = value.type() == StoredType::F64 ? value : value.as(StoredType::F32);
    whole = (mayBeNan ? whole.unless(whole.isNan(), 0) : whole).round();
    whole = sizeOf(type) == 4 ? whole.as(StoredType::F64) : whole;
    return whole.clamped(limitsOf(type).low, limitsOf(type).high).as(storedTypeOf(type));
}

Shape planesShape(const Dims& size) {
    return {size.n, size.c, size.h, size.w};
}

}  // namespace tl
