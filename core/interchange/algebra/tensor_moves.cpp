// The half of tensor_algebra.h that only moves elements.
#include <numeric>

#include <fmt/core.h>

#include "core/interchange/algebra/tensor_algebra.h"
#include "core/ops/common/broadcasting.h"
#include "core/ops/operation_list.h"

namespace tl::interchange {
namespace {

/// Axes of the old shape that hold the same elements as some of the new. None is 1 long.
struct AxisGroup {
    AxisOrder before;
    AxisOrder after;
};

std::vector<AxisGroup> groupsOf(const Shape& before, const Shape& after) {
    std::vector<AxisGroup> groups;
    std::int64_t taken = 1;
    std::int64_t given = 1;
    for (std::size_t from = 0, to = 0; from < before.size() || taken != given;) {
        if (taken == given) {
            groups.emplace_back();
        }
        const bool takes = taken <= given;
        const std::size_t axis = takes ? from++ : to++;
        const std::int64_t length = (takes ? before : after).at(axis);
        (takes ? taken : given) *= length;
        if (length > 1) {
            (takes ? groups.back().before : groups.back().after).push_back(axis);
        }
    }
    std::erase_if(groups, [](const AxisGroup& group) { return group.before.empty(); });
    return groups;
}

/// Adds the axes that `order` lacks, which are 1 long, each after the axis before it.
AxisOrder completed(AxisOrder order, std::size_t rank) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
        if (std::ranges::count(order, axis) == 0) {
            order.insert(axis == 0 ? order.begin() : std::ranges::find(order, axis - 1) + 1, axis);
        }
    }
    return order;
}

struct AxisView {
    int node = 0;
    std::string axis;
};

/// The node with that axis under a letter of its own: as a picture where it has few axes, else as rows.
AxisView viewAround(StepBuilder& steps, int node, const Shape& memory, std::size_t place) {
    if (memory.size() == kAllAxes.size()) {
        return {steps.view(node, memory), lettersFor(memory.size()).substr(place, 1)};
    }
    const std::int64_t outer = productOf(memory, 0, place);
    const std::int64_t inner = productOf(memory, place + 1, memory.size());
    return {steps.view(node, {outer, memory[place], inner}), "w"};
}

}  // namespace

GraphTensor reshape(StepBuilder& steps, const GraphTensor& tensor, const Shape& shape) {
    checkShape(shape);
    if (tl::productOf(shape) != tensor.count()) {
        throw UserError(
            fmt::format("{} cannot take the shape {}", formatShape(tensor.shape), formatShape(shape)));
    }
    if (shape == tensor.shape) {
        return tensor;
    }
    if (tensor.isConstant()) {
        return GraphTensor::of(tensor.constant->reshaped(shape));
    }
    // Elements move only within a group, and only where its axes are not together in memory already.
    std::vector<AxisGroup> groups = groupsOf(tensor.shape, shape);
    std::ranges::sort(groups, {},
                      [&](const AxisGroup& group) { return placeIn(tensor.order, group.before.back()); });
    AxisGroup all;
    for (const AxisGroup& group : groups) {
        std::ranges::copy(group.before, std::back_inserter(all.before));
        std::ranges::copy(group.after, std::back_inserter(all.after));
    }
    return {tensor.type, shape, steps.nodeOf(tensor, completed(all.before, tensor.rank())),
            completed(all.after, shape.size()),
            tensor.constant ? std::optional(tensor.constant->reshaped(shape)) : std::nullopt};
}

GraphTensor transpose(StepBuilder& steps, const GraphTensor& tensor, const AxisOrder& order) {
    if (!std::ranges::is_permutation(order, plainOrder(tensor.rank()))) {
        throw UserError(fmt::format("perm does not name each of the {} axes once", tensor.rank()));
    }
    if (tensor.isConstant()) {
        return GraphTensor::of(steps.folder().transpose(*tensor.constant, order));
    }
    GraphTensor result = tensor.movedTo(*tensor.node, inOrder(tensor.shape, order));
    std::ranges::transform(tensor.order, result.order.begin(),
                           [&](std::size_t axis) { return placeIn(order, axis); });
    result.letters = tensor.letters.empty() ? "" : inOrder(tensor.letters, order);
    return result;
}

GraphTensor take(StepBuilder& steps, const GraphTensor& tensor, std::size_t axis, const Shape& indices) {
    Shape shape = tensor.shape;
    shape[axis] = std::ssize(indices);
    if (tensor.isConstant() || indices.empty()) {
        return GraphTensor::of(indices.empty() ? Constant::of(tensor.type, shape, {})
                                               : steps.folder().take(*tensor.constant, axis, indices));
    }
    const std::int64_t step = indices.size() > 1 ? indices[1] - indices[0] : 1;
    const bool isSlice =
        step != 0 && std::ranges::adjacent_find(indices, [=](std::int64_t a, std::int64_t b) {
                         return b - a != step;
                     }) == indices.end();
    if (isSlice && step == 1 && shape == tensor.shape) {
        return tensor;
    }
    const AxisView view =
        viewAround(steps, *tensor.node, inOrder(tensor.shape, tensor.order), placeIn(tensor.order, axis));
    if (!isSlice) {
        return tensor.movedTo(steps.add(operations::gather(),
                                        {{"axis", view.axis}, {"indices", numbersOf(indices)}}, {view.node}),
                              shape);
    }
    Values values{{"axis", view.axis},
                  {"start", static_cast<double>(indices.front())},
                  {"step", static_cast<double>(step)}};
    if (const std::int64_t stop = indices.back() + step; stop >= 0) {
        values["stop"] = static_cast<double>(stop);
    }
    return tensor.movedTo(steps.add(operations::slice(), values, {view.node}), shape);
}

GraphTensor take(StepBuilder& steps, const GraphTensor& tensor, std::size_t axis, std::int64_t count,
                 const std::function<std::int64_t(std::int64_t)>& indexOf) {
    steps.folder().charge(count, 2 * sizeof(std::int64_t));
    Shape indices(count);
    std::ranges::generate(indices, [&, i = std::int64_t{0}]() mutable { return indexOf(i++); });
    return take(steps, tensor, axis, indices);
}

GraphTensor concatenate(StepBuilder& steps, std::vector<GraphTensor> parts, std::size_t axis) {
    Shape shape = parts.front().shape;
    shape[axis] = 0;
    for (const GraphTensor& part : parts) {
        if (part.rank() == shape.size()) {
            shape[axis] += part.shape[axis];
        }
        Shape lengths = shape;
        lengths[axis] = axis < part.rank() ? part.shape[axis] : 0;
        if (part.shape != lengths || part.type != parts.front().type) {
            throw UserError(fmt::format("{} {} and {} {} cannot be joined along axis {}",
                                        formatShape(parts.front().shape), traitsOf(parts.front().type).name,
                                        formatShape(part.shape), traitsOf(part.type).name, axis));
        }
    }
    if (std::ranges::all_of(parts, &GraphTensor::isConstant)) {
        std::vector<Constant> constants;
        std::ranges::transform(parts, std::back_inserter(constants),
                               [](const GraphTensor& part) { return *part.constant; });
        return GraphTensor::of(steps.folder().concatenate(constants, axis, shape));
    }
    std::erase_if(parts, [](const GraphTensor& part) { return part.count() == 0; });
    const GraphTensor lead = std::ranges::max(
        parts, {}, [](const GraphTensor& part) { return part.isConstant() ? 0 : part.count(); });
    std::vector<int> inputs;
    for (const GraphTensor& part : parts) {
        const AxisView view = viewAround(steps, steps.storedNodeOf(part, lead.order),
                                         inOrder(part.shape, lead.order), placeIn(lead.order, axis));
        inputs.push_back(view.node);
        if (inputs.size() == operations::concat().mostInputs ||
            (&part == &parts.back() && inputs.size() > 1)) {
            inputs = {steps.add(operations::concat(), {{"axis", view.axis}}, inputs)};
        }
    }
    return lead.movedTo(inputs.front(), shape);
}

GraphTensor broadcastTo(StepBuilder& steps, const GraphTensor& tensor, const Shape& shape) {
    checkShape(shape);
    const std::optional<Shape> both = broadcastShapes(tensor.shape, shape);
    if (!both) {
        throw UserError(fmt::format("the shapes {} and {} do not broadcast", formatShape(tensor.shape),
                                    formatShape(shape)));
    }
    GraphTensor result = reshape(steps, tensor, withRank(tensor.shape, both->size()));
    for (std::size_t axis = 0; axis < both->size(); ++axis) {
        if (result.shape[axis] != (*both)[axis]) {
            result = take(steps, result, axis, (*both)[axis], [](std::int64_t /*place*/) { return 0; });
        }
    }
    return result;
}

GraphTensor alongRows(StepBuilder& steps, const Operation& operation, Values values,
                      const GraphTensor& tensor, std::size_t axis, std::int64_t length) {
    const Shape memory = inOrder(tensor.shape, tensor.order);
    const std::size_t place = placeIn(tensor.order, axis);
    const int rows = steps.view(
        steps.storedNodeOf(tensor, tensor.order),
        {productOf(memory, 0, place), memory[place], productOf(memory, place + 1, memory.size())}, "nhw");
    Shape shape = tensor.shape;
    shape[axis] = length;
    return tensor.movedTo(steps.add(operation, std::move(values), {rows}), shape);
}

}  // namespace tl::interchange
