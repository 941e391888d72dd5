#include "core/ops/onnx/onnx_tensor.h"

#include <algorithm>
#include <numeric>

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

OnnxTensor OnnxTensor::resultOf(const Computation& step, const OnnxValue& planes) {
    const bool readsFloats =
        std::ranges::any_of(step.inputs(), [](const TensorDesc& input) { return isFloat(input.dtype); });
    return ofPlanes(roundedTo(step.output().dtype, planes, readsFloats), step.output());
}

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

Shape shapeAlong(Axis axis, std::int64_t length) {
    Shape shape(kAllAxes.size() - placeOf(axis), 1);
    shape.front() = length;
    return shape;
}

OnnxValue constantAlong(const OnnxValue& like, Axis axis, std::int64_t length,
                        const std::function<double(std::int64_t)>& valueAt) {
    std::vector<double> values(length);
    std::ranges::generate(values, [&, i = std::int64_t{0}]() mutable { return valueAt(i++); });
    return like.constant(shapeAlong(axis, length), values);
}

OnnxValue channelOf(const OnnxValue& planes, std::int64_t channel) {
    return planes.sliced(placeOf(Axis::C), channel, channel + 1);
}

OnnxValue withAlphaOf(const OnnxValue& colors, const OnnxValue& planes, const TensorDesc& desc) {
    return desc.hasAlpha() ? OnnxValue::joined({colors, channelOf(planes, desc.size.c - 1).as(colors.type())},
                                               placeOf(Axis::C))
                           : colors;
}

OnnxValue picked(const OnnxValue& planes, Axis axis, std::int64_t length, const Shape& indices) {
    const std::int64_t step = indices.size() > 1 ? indices[1] - indices[0] : 1;
    const auto isOtherStep = [step](std::int64_t a, std::int64_t b) { return b - a != step; };
    if (step < 1 || std::ranges::adjacent_find(indices, isOtherStep) != indices.end()) {
        return planes.gathered(placeOf(axis), planes.graph().wholes(indices));
    }
    return std::ssize(indices) == length
               ? planes
               : planes.sliced(placeOf(axis), indices.front(), indices.back() + 1, step);
}

OnnxValue padded(const OnnxValue& planes, const Sides& pads, double fill) {
    const Shape amounts{0, 0, pads.top, pads.left, 0, 0, pads.bottom, pads.right};
    return std::ranges::max(amounts) == 0
               ? planes
               : planes.apply("Pad", {planes.graph().wholes(amounts), planes.like(fill)});
}

OnnxValue bordered(const OnnxValue& planes, const Dims& size, Pair taps, Border border, double fill) {
    if (border == Border::Constant) {
        return padded(planes, {taps.y / 2, taps.x / 2, (taps.y - 1) / 2, (taps.x - 1) / 2}, fill);
    }
    const auto along = [&](const OnnxValue& value, Axis axis, int count) {
        const std::vector<std::int32_t> table = borderTable(border, {0, size[axis]}, count, size[axis]);
        return picked(value, axis, size[axis], {table.begin(), table.end()});
    };
    return along(along(planes, Axis::H, taps.y), Axis::W, taps.x);
}

OnnxValue borderIndices(const OnnxValue& indices, Border border, std::int64_t size) {
    const auto last = static_cast<double>(size - 1);
    if (border == Border::Constant || border == Border::Replicate) {
        return (border == Border::Constant ? indices.clamped(-1, last + 1) + 1 : indices.clamped(0, last))
            .as(StoredType::S64);
    }
    // The others repeat, so one period makes a table.
    Shape period(std::max<std::int64_t>(1, 2 * size - (border == Border::Reflect101 ? 2 : 0)));
    std::ranges::generate(period,
                          [&, i = std::int64_t{0}]() mutable { return borderIndex(border, i++, size); });
    const OnnxValue whole = indices.as(StoredType::S64);
    return indices.graph().wholes(period).gathered(
        0, whole.apply("Mod", {whole.like(static_cast<double>(period.size()))}));
}

OnnxValue correlated(const OnnxValue& planes, std::int64_t channels, Pair taps,
                     const std::vector<double>& weights) {
    std::vector<double> all;
    for (std::int64_t c = 0; c < channels; ++c) {
        all.insert(all.end(), weights.begin(), weights.end());
    }
    return planes.apply("Conv", {planes.constant({channels, 1, taps.y, taps.x}, all)},
                        {{"group", ModelAttribute::whole(channels)},
                         {"kernel_shape", ModelAttribute::wholes({taps.y, taps.x})}});
}

}  // namespace tl
