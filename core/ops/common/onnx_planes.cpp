#include "core/ops/common/onnx_planes.h"

#include <algorithm>

namespace tl {

OnnxTensor resultOfPlanes(const Computation& step, const OnnxValue& planes) {
    const bool readsFloats =
        std::ranges::any_of(step.inputs(), [](const TensorDesc& input) { return isFloat(input.dtype); });
    return OnnxTensor::ofPlanes(roundedTo(step.output().dtype, planes, readsFloats), step.output());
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
