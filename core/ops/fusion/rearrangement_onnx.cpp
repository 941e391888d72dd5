// How a Rearrangement is written in ONNX.
#include <algorithm>

#include "core/ops/arguments.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/fusion/rearrangement.h"

namespace tl {
namespace {

/// For each axis of the output, what each place along it adds to the source of the first element.
using AxisShifts = std::array<std::vector<Dims>, kAllAxes.size()>;

AxisShifts shiftsOf(const Rearrangement& step) {
    AxisShifts shifts;
    const Dims corner = step.sourceOf({});
    for (const Axis axis : kAllAxes) {
        for (Dims at; at[axis] < step.output().size[axis]; ++at[axis]) {
            shifts.at(placeOf(axis)).push_back(step.sourceOf(at) - corner);
        }
    }
    return shifts;
}

/// How far the sources lie outside the input.
Sides overhangOf(const Rearrangement& step, const AxisShifts& shifts) {
    Dims least = step.sourceOf({});
    Dims most = least;
    for (const std::vector<Dims>& along : shifts) {
        for (const Axis axis : {Axis::H, Axis::W}) {
            const auto [low, high] =
                std::ranges::minmax(along, {}, [=](const Dims& shift) { return shift[axis]; });
            least[axis] += low[axis];
            most[axis] += high[axis];
        }
    }
    const auto past = [](std::int64_t amount) { return static_cast<int>(std::max<std::int64_t>(amount, 0)); };
    const Dims& size = step.input().size;
    return {past(-least.h), past(-least.w), past(most.h + 1 - size.h), past(most.w + 1 - size.w)};
}

/// The input's axis that each axis of the output runs along. Nothing where some are split or joined.
std::optional<Shape> axisOrderOf(const AxisShifts& shifts) {
    Shape order{0, 1, 2, 3};
    do {
        const auto runsAlongOne = [&](Axis axis) {
            const auto source = static_cast<Axis>(order[placeOf(axis)]);
            return std::ranges::all_of(shifts.at(placeOf(axis)), [=](Dims shift) {
                shift[source] = 0;
                return shift == Dims();
            });
        };
        if (std::ranges::all_of(kAllAxes, runsAlongOne)) {
            return order;
        }
    } while (std::ranges::next_permutation(order).found);
    return std::nullopt;
}

}  // namespace

OnnxTensor Rearrangement::toOnnx(const std::vector<OnnxTensor>& in) const {
    const AxisShifts shifts = shiftsOf(*this);
    const Sides pads = overhangOf(*this, shifts);
    const Dims corner = sourceOf({}) + Dims{0, 0, pads.top, pads.left};
    const Dims size = input().size + Dims{0, 0, pads.top + pads.bottom, pads.left + pads.right};
    // Runtimes do not pad every type of integer.
    OnnxValue planes = size == input().size ? in[0].planes()
                                            : padded(in[0].exactFloats(), pads, roundTo(input().dtype, fill_))
                                                  .as(storedTypeOf(input().dtype));
    const auto listAlong = [&](Axis axis, const std::function<std::int64_t(const Dims&)>& entryFor) {
        Shape list;
        std::ranges::transform(shifts.at(placeOf(axis)), std::back_inserter(list), entryFor);
        return list;
    };
    if (const std::optional<Shape> order = axisOrderOf(shifts)) {
        planes = planes.transposed(*order);
        for (const Axis axis : kAllAxes) {
            const auto source = static_cast<Axis>((*order)[placeOf(axis)]);
            planes =
                picked(planes, axis, size[source],
                       listAlong(axis, [&](const Dims& shift) { return corner[source] + shift[source]; }));
        }
        return OnnxTensor::ofPlanes(planes, output());
    }
    // Four short lists add up to each element's index, which keeps the file small.
    const Dims strides{size.c * size.h * size.w, size.h * size.w, size.w, 1};
    OnnxValue indices = planes.graph().wholes({}, {corner.dot(strides)});
    for (const Axis axis : kAllAxes) {
        indices = indices + planes.graph().wholes(
                                shapeAlong(axis, output().size[axis]),
                                listAlong(axis, [&](const Dims& shift) { return shift.dot(strides); }));
    }
    return OnnxTensor::ofPlanes(planes.reshaped({-1}).gathered(0, indices), output());
}

}  // namespace tl
