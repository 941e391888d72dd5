// The operators that pick, repeat and join elements.
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "core/interchange/operators/pictures.h"
#include "core/ops/operation_list.h"

namespace tl::interchange {
namespace {

GraphTensor run(StepBuilder& steps, const GraphTensor& x, std::size_t axis, std::int64_t start,
                std::int64_t count, std::int64_t step = 1) {
    return take(steps, x, axis, count, [=](std::int64_t i) { return start + i * step; });
}

/// The axes that a node names, or else the first `count`.
AxisOrder namedAxes(const Call& call, std::size_t index, std::size_t count) {
    Shape first(count);
    std::iota(first.begin(), first.end(), 0);
    const AxisOrder axes = axesOf(call.wholes("axes", index).value_or(first), call.input().rank());
    if (axes.size() != count) {
        throw UserError(fmt::format("it has values for {} axes, but names {}", count, axes.size()));
    }
    return axes;
}

Outputs slice(const Call& call) {
    const Shape starts = call.requiredWholes("starts", 1);
    const Shape ends = call.requiredWholes("ends", 2);
    const Shape strides = call.wholes("steps", 4).value_or(Shape(starts.size(), 1));
    if (ends.size() != starts.size() || strides.size() != starts.size() ||
        std::ranges::count(strides, 0) > 0) {
        throw UserError("it needs as many ends and steps as starts, and no step of 0");
    }
    const AxisOrder axes = namedAxes(call, 3, starts.size());
    GraphTensor x = call.input();
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::int64_t length = x.shape[axes[i]];
        const std::int64_t step = strides[i];
        const auto placeOf = [&](std::int64_t index, std::int64_t least) {
            return std::min(std::max(index < 0 ? index + length : index, least),
                            step > 0 ? length : length - 1);
        };
        const std::int64_t start = placeOf(starts[i], 0);
        const std::int64_t span = (placeOf(ends[i], step > 0 ? 0 : -1) - start) * (step > 0 ? 1 : -1);
        x = run(call.steps(), x, axes[i], start, span > 0 ? (span - 1) / std::abs(step) + 1 : 0, step);
    }
    return {x};
}

Outputs split(const Call& call) {
    const std::size_t axis = call.axis(0);
    const std::int64_t length = call.input().shape[axis];
    const auto count = static_cast<std::int64_t>(call.outputCount());
    Shape shares = call.wholes("split", 1).value_or(Shape());
    if (shares.empty()) {
        for (std::int64_t i = 0; i < count; ++i) {
            const std::int64_t each = (length + count - 1) / count;
            shares.push_back(std::clamp<std::int64_t>(length - i * each, 0, each));
        }
    }
    if (std::ssize(shares) != count ||
        std::ranges::any_of(shares, [](std::int64_t share) { return share < 0; }) ||
        std::reduce(shares.begin(), shares.end()) != length) {
        throw UserError(fmt::format("its {} parts do not make up an axis that is {} long", count, length));
    }
    Outputs parts;
    for (std::int64_t start = 0; const std::int64_t share : shares) {
        parts.push_back(run(call.steps(), call.input(), axis, std::exchange(start, start + share), share));
    }
    return parts;
}

Outputs gatherAlong(const Call& call) {
    const std::size_t axis = call.axis(0);
    Shape shape = call.input().shape;
    Shape indices = call.requiredWholes("indices", 1);
    for (std::int64_t& index : indices) {
        if (index < -shape[axis] || index >= shape[axis]) {
            throw UserError(fmt::format("it takes index {} of an axis that is {} long", index, shape[axis]));
        }
        index += index < 0 ? shape[axis] : 0;
    }
    const Shape& lengths = call.input(1).shape;
    shape.insert(shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis)), lengths.begin(),
                 lengths.end());
    return {reshape(call.steps(), take(call.steps(), call.input(), axis, indices), shape)};
}

Outputs tile(const Call& call) {
    const Shape repeats = call.requiredWholes("repeats", 1);
    GraphTensor x = call.input();
    checkShape(repeats);
    for (const std::size_t axis : namedAxes(call, 2, repeats.size())) {
        const std::int64_t length = x.shape[axis];
        checkShape({length, repeats[axis]});
        x = take(call.steps(), x, axis, length * repeats[axis],
                 [=](std::int64_t place) { return place % length; });
    }
    return {x};
}

Values borderOf(const Call& call) {
    const std::map<std::string, std::string> borders{
        {"constant", "constant"}, {"reflect", "reflect101"}, {"edge", "replicate"}, {"wrap", "wrap"}};
    const std::string mode = call.text("mode", "constant");
    if (!borders.contains(mode)) {
        refuseValue("mode", mode);
    }
    return {{"border", borders.at(mode)},
            {"fill", call.hasInput(2) ? call.known(2, "value").at(0) : call.number("value", 0)}};
}

Outputs pad(const Call& call) {
    const Shape pads = call.requiredWholes("pads", 1);
    const AxisOrder axes = namedAxes(call, 3, (pads.size() + 1) / 2);
    GraphTensor x = call.input();
    if (pads.size() % 2 != 0 || (!call.hasInput(3) && axes.size() != x.rank())) {
        throw UserError("it needs two pads for each axis");
    }
    // Negative pads cut.
    Shape before(x.rank());
    Shape after(x.rank());
    for (std::size_t i = 0; i < axes.size(); ++i) {
        before[axes[i]] = std::max<std::int64_t>(0, pads[i]);
        after[axes[i]] = std::max<std::int64_t>(0, pads[i + axes.size()]);
        const std::int64_t start = before[axes[i]] - pads[i];
        const std::int64_t end = x.shape[axes[i]] - (after[axes[i]] - pads[i + axes.size()]);
        x = run(call.steps(), x, axes[i], start, std::max<std::int64_t>(0, end - start));
    }
    Values values = borderOf(call);
    if (x.rank() == 4 && x.order.back() == 1 && before[2] + before[3] + after[2] + after[3] > 0) {
        values["pads"] = numbersOf({std::exchange(before[2], 0), std::exchange(before[3], 0),
                                    std::exchange(after[2], 0), std::exchange(after[3], 0)});
        x = onPicture(call.steps(), operations::pad(), values, x);
    }
    for (const std::size_t axis : axes) {
        if (before[axis] + after[axis] > 0) {
            values["pads"] = numbersOf({before[axis], 0, after[axis], 0});
            x = alongRows(call.steps(), operations::pad(), values, x, axis,
                          x.shape[axis] + before[axis] + after[axis]);
        }
    }
    return {x};
}

Outputs moveBlocks(const Call& call, const Operation& operation) {
    const std::string mode = call.text("mode", "DCR");
    if (mode != "DCR" && mode != "CRD") {
        refuseValue("mode", mode);
    }
    return {onPicture(call.steps(), operation,
                      {{"block", call.number("blocksize")}, {"mode", mode == "DCR" ? "dcr" : "crd"}},
                      call.input())};
}

}  // namespace

std::vector<Operator> indexingOperators() {
    return {
        {"Slice", {"axes", "starts", "ends"}, slice},
        {"Split", {"axis", "split", "num_outputs"}, split},
        {"Gather", {"axis"}, gatherAlong},
        {"Tile", {}, tile},
        {"Pad", {"mode", "pads", "value"}, pad},
        {"Concat",
         {"axis"},
         [](const Call& call) { return Outputs{concatenate(call.steps(), call.inputs(), call.axis({}))}; }},
        {"Expand",
         {},
         [](const Call& call) {
             return Outputs{broadcastTo(call.steps(), call.input(), call.requiredWholes("shape", 1))};
         }},
        {"DepthToSpace",
         {"blocksize", "mode"},
         [](const Call& call) { return moveBlocks(call, operations::depthToSpace()); }},
        {"SpaceToDepth", {"blocksize"}, [](const Call& call) {
             return moveBlocks(call, operations::spaceToDepth());
         }}};
}

}  // namespace tl::interchange
