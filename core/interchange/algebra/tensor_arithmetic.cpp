// The half of tensor_algebra.h that computes.
#include <cmath>

#include <fmt/format.h>

#include "core/interchange/algebra/tensor_algebra.h"
#include "core/ops/common/broadcasting.h"
#include "core/ops/operation_list.h"
#include "core/ops/pointwise/expression.h"

namespace tl::interchange {
namespace {

std::string spelled(std::string_view pattern, const std::array<std::string, 4>& names) {
    return fmt::format(fmt::runtime(pattern), names[0], names[1], names[2], names[3]);
}

Shape shapeOfAll(const std::vector<GraphTensor>& operands) {
    Shape shape;
    for (const GraphTensor& operand : operands) {
        const std::optional<Shape> both = broadcastShapes(shape, operand.shape);
        if (!both) {
            throw UserError(fmt::format("the shapes {} and {} do not broadcast", formatShape(shape),
                                        formatShape(operand.shape)));
        }
        shape = *both;
    }
    checkShape(shape);
    return shape;
}

/// Drops the axes on which all shapes are 1 long, and joins neighbours on which the same ones are.
void joinAlikeAxes(std::vector<Shape>& shapes) {
    std::vector<Shape> joined(shapes.size());
    std::vector<bool> last;
    for (std::size_t axis = 0; axis < shapes.front().size(); ++axis) {
        std::vector<bool> isLong;
        std::ranges::transform(shapes, std::back_inserter(isLong),
                               [&](const Shape& shape) { return shape[axis] > 1; });
        if (std::ranges::count(isLong, true) == 0) {
            continue;
        }
        for (std::size_t i = 0; i < shapes.size(); ++i) {
            (isLong == last ? joined[i].back() : joined[i].emplace_back(1)) *= shapes[i][axis];
        }
        last = isLong;
    }
    shapes = joined;
}

/// A value that a formula's key can hold needs no buffer, and all such values share one program.
bool fitsKey(const GraphTensor& operand) {
    return operand.isConstant() && operand.count() == 1 &&
           std::abs(operand.constant->at(0)) <= limitsOf(DType::F32).high;
}

/// Constants are worked out on the host. A large result is left to the device, if that loses no bits.
bool isFolded(StepBuilder& steps, const std::vector<GraphTensor>& operands, StoredType type,
              const Shape& shape) {
    const auto isWide = [](StoredType each) { return traitsOf(each).size > (isFloatType(each) ? 4 : 2); };
    return std::ranges::all_of(operands, &GraphTensor::isConstant) &&
           (steps.folder().isQuickToEvaluate(shape) || isWide(type) ||
            std::ranges::any_of(operands, isWide, &GraphTensor::type));
}

void warnOfWideIntegers(StepBuilder& steps, const GraphTensor& operand) {
    if (!operand.isConstant() && !isFloatType(operand.type) && traitsOf(operand.type).size > 2) {
        steps.warn(
            "a device computes the model's 32- and 64-bit integers in f32, which holds them only up to "
            "16777216");
    }
}

}  // namespace

GraphTensor compute(StepBuilder& steps, std::string_view pattern, const std::vector<GraphTensor>& operands,
                    StoredType type) {
    const Shape shape = shapeOfAll(operands);
    if (tl::productOf(shape) == 0) {
        return GraphTensor::of(Constant::of(type, shape, {}));
    }
    if (isFolded(steps, operands, type, shape)) {
        std::vector<Constant> constants;
        std::ranges::transform(operands, std::back_inserter(constants),
                               [](const GraphTensor& each) { return *each.constant; });
        return GraphTensor::of(
            steps.folder().evaluate(spelled(pattern, {"a", "b", "c", "d"}), constants, type, shape));
    }
    // The largest operand gives the order in memory, and comes first, where a formula can be fused to it.
    // Among equals that is the newest, since only neighbouring steps are fused.
    AxisOrder ranking = plainOrder(operands.size());
    std::ranges::stable_sort(ranking, std::greater(), [&](std::size_t i) {
        return std::tuple(!operands[i].isConstant(), operands[i].count(),
                          !std::ranges::is_sorted(operands[i].order), operands[i].node);
    });
    const GraphTensor lead =
        reshape(steps, operands[ranking.front()], withRank(operands[ranking.front()].shape, shape.size()));

    Values values{{"to", typeValue(steps.storageOf(type))}};
    std::array<std::string, 4> names;
    std::vector<int> inputs;
    std::vector<Shape> shapes;
    for (const std::size_t i : ranking) {
        if (fitsKey(operands[i])) {
            names.at(i) = fmt::format("k{}", values.size());
            values[names.at(i)] = operands[i].constant->at(0);
            continue;
        }
        warnOfWideIntegers(steps, operands[i]);
        const GraphTensor operand = reshape(steps, operands[i], withRank(operands[i].shape, shape.size()));
        names.at(i) = kFormulaInputs.at(inputs.size());
        inputs.push_back(steps.nodeOf(operand, lead.order));
        shapes.push_back(inOrder(operand.shape, lead.order));
    }
    if (shape.size() > kAllAxes.size()) {
        joinAlikeAxes(shapes);
    }
    std::ranges::transform(inputs, shapes, inputs.begin(),
                           [&](int node, const Shape& lengths) { return steps.view(node, lengths); });
    values["expression"] = spelled(pattern, names);
    GraphTensor result = lead.movedTo(steps.add(operations::formula(), values, inputs), shape);
    result.type = type;
    return result;
}

GraphTensor withType(StepBuilder& steps, const GraphTensor& tensor, StoredType type) {
    if (tensor.isConstant()) {
        return tensor.type == type ? tensor : compute(steps, "{0}", {tensor}, type);
    }
    GraphTensor result = tensor.movedTo(steps.convert(*tensor.node, steps.storageOf(type)), tensor.shape);
    result.type = type;
    return result;
}

GraphTensor reduce(StepBuilder& steps, std::string_view kind, const GraphTensor& tensor,
                   const AxisOrder& axes) {
    Shape shape = tensor.shape;
    std::ranges::for_each(axes, [&](std::size_t axis) { shape[axis] = 1; });
    const int node = steps.nodeOf(tensor, tensor.order);
    std::vector shapes{inOrder(tensor.shape, tensor.order), inOrder(shape, tensor.order)};
    joinAlikeAxes(shapes);
    // An axis of length 1 in front is always reduced, so that there is one.
    const std::size_t rank = std::max(kAllAxes.size(), shapes[0].size() + 1);
    AxisOrder reduced = plainOrder(rank);
    std::erase_if(reduced, [kept = withRank(shapes[1], rank)](std::size_t axis) { return kept[axis] > 1; });
    GraphTensor result = tensor.movedTo(
        steps.add(operations::reduce(),
                  {{"kind", std::string(kind)}, {"axes", fmt::format("{}", fmt::join(reduced, ","))}},
                  {steps.view(node, withRank(shapes[0], rank))}),
        shape);
    if (kind != "min" && kind != "max") {
        warnOfWideIntegers(steps, tensor);
        result.type = kind == "argmax" ? StoredType::S64 : StoredType::F64;
    }
    return result;
}

}  // namespace tl::interchange
