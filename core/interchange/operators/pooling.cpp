#include <cmath>

#include "core/interchange/operators/pictures.h"
#include "core/ops/operation_list.h"

namespace tl::interchange {
namespace {

/// A last window may reach past the padding with ceil_mode, if it starts before the padding at the end.
std::int64_t placesOf(const WindowAxis& axis, bool roundsUp) {
    const std::int64_t spare = axis.length + axis.before + axis.after - axis.reach();
    if (spare < 0) {
        throw UserError("its window is larger than its padded input");
    }
    const std::int64_t places = spare / axis.stride + 1;
    return roundsUp && spare % axis.stride != 0 && places * axis.stride < axis.length + axis.before
               ? places + 1
               : places;
}

/// Combines one shifted copy of the input for each tap, which serves any window along one axis.
GraphTensor poolByTaps(const Call& call, bool averages, const GraphTensor& x, std::size_t axis,
                       const WindowAxis& window) {
    StepBuilder& steps = call.steps();
    const std::int64_t places = placesOf(window, call.whole("ceil_mode", 0) != 0);
    const auto sourceOf = [&](std::int64_t place, std::int64_t tap) {
        return place * window.stride - window.before + tap * window.dilation;
    };
    Shape alongAxis(x.rank() - axis, 1);
    alongAxis.front() = places;
    const auto isWithin = [&](std::int64_t tap, std::int64_t first, std::int64_t end) {
        return GraphTensor::of(steps.folder().generate(StoredType::F32, alongAxis, [&](std::int64_t place) {
            return sourceOf(place, tap) >= first && sourceOf(place, tap) < end ? 1 : 0;
        }));
    };
    const bool countsPadding = call.whole("count_include_pad", 0) != 0;
    GraphTensor result = GraphTensor::scalar(averages ? 0 : -HUGE_VAL);
    GraphTensor counts = GraphTensor::scalar(0);
    for (std::int64_t tap = 0; tap < window.taps; ++tap) {
        const GraphTensor shifted = take(steps, x, axis, places, [&](std::int64_t place) {
            return std::clamp<std::int64_t>(sourceOf(place, tap), 0, window.length - 1);
        });
        const GraphTensor isInside = isWithin(tap, 0, window.length);
        result = compute(steps, averages ? "{2} ? {0} + {1} : {1}" : "{2} ? max({0}, {1}) : {1}",
                         {shifted, result, isInside}, StoredType::F64);
        counts = compute(
            steps, "{0} + {1}",
            {counts, countsPadding ? isWithin(tap, -window.before, window.length + window.after) : isInside},
            StoredType::F32);
    }
    return averages ? compute(steps, "{0} / {1}", {result, counts}, x.type) : withType(steps, result, x.type);
}

Outputs pool(const Call& call, bool averages) {
    const std::vector<WindowAxis> window = windowOf(call, call.requiredWholes("kernel_shape"));
    const bool isPlain = std::ranges::all_of(window, [](const WindowAxis& axis) {
        return axis.dilation == 1 && std::max(axis.before, axis.after) < axis.taps;
    });
    if (isPlain && window.size() <= 2) {
        Values values = windowValues(window);
        values.insert({{"kind", averages ? "average" : "max"},
                       {"window", pairOf(window, &WindowAxis::taps)},
                       {"ceil", call.whole("ceil_mode", 0) != 0},
                       {"count_padding", call.whole("count_include_pad", 0) != 0}});
        return {onPicture(call.steps(), operations::pool(), values, call.input())};
    }
    // Both kinds of pooling can take one axis after the other.
    GraphTensor result = call.input();
    for (std::size_t i = 0; i < window.size() && result.count() > 0; ++i) {
        result = poolByTaps(call, averages, result, i + 2, window[i]);
    }
    return {result};
}

}  // namespace

std::vector<Operator> poolingOperators() {
    return {{"MaxPool",
             {"auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads", "storage_order", "strides"},
             [](const Call& call) { return pool(call, false); }},
            {"AveragePool",
             {"auto_pad", "ceil_mode", "count_include_pad", "dilations", "kernel_shape", "pads", "strides"},
             [](const Call& call) { return pool(call, true); }}};
}

}  // namespace tl::interchange
