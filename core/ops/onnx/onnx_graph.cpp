#include "core/ops/onnx/onnx_graph.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

namespace tl {
namespace {

ModelPort fixedPort(const std::string& name, StoredType type, const Shape& shape) {
    std::vector<ModelAxis> axes(shape.size());
    std::ranges::transform(shape, axes.begin(), [](std::int64_t length) { return ModelAxis{length}; });
    return {name, type, axes};
}

}  // namespace

OnnxValue OnnxValue::apply(std::string op, const std::vector<OnnxValue>& others, OnnxAttributes attributes,
                           std::optional<StoredType> type) const {
    ModelNode node{std::move(op), {name_}, {}, std::move(attributes)};
    std::ranges::transform(others, std::back_inserter(node.inputs), &OnnxValue::name);
    return graph_->add(std::move(node), type.value_or(type_));
}

OnnxValue OnnxValue::as(StoredType type) const {
    return type == type_ ? *this
                         : apply("Cast", {}, {{"to", ModelAttribute::whole(onnxNumberOf(type))}}, type);
}

OnnxValue OnnxValue::constant(const Shape& shape, std::span<const double> values) const {
    return graph_->constant(Constant::of(type_, shape, values));
}

OnnxValue OnnxValue::clamped(double low, double high) const {
    return type_ == StoredType::F32 ? apply("Clip", {like(low), like(high)}) : max(low).min(high);
}

OnnxValue OnnxValue::reshaped(const Shape& shape) const {
    return apply("Reshape", {graph_->wholes(shape)});
}

OnnxValue OnnxValue::transposed(const Shape& order) const {
    return std::ranges::is_sorted(order) ? *this
                                         : apply("Transpose", {}, {{"perm", ModelAttribute::wholes(order)}});
}

OnnxValue OnnxValue::sliced(std::int64_t axis, std::int64_t first, std::int64_t end,
                            std::int64_t step) const {
    return apply("Slice", {graph_->wholes({first}), graph_->wholes({end}), graph_->wholes({axis}),
                           graph_->wholes({step})});
}

OnnxValue OnnxValue::gathered(std::int64_t axis, const OnnxValue& indices) const {
    return apply("Gather", {indices.as(StoredType::S64)}, {{"axis", ModelAttribute::whole(axis)}});
}

OnnxValue OnnxValue::reduced(const std::string& op, const Shape& axes, bool keepsAxes) const {
    OnnxAttributes attributes{{"keepdims", ModelAttribute::whole(keepsAxes ? 1 : 0)}};
    if (graph_->opset() >= (op == "ReduceSum" ? 13 : 18)) {
        return apply(op, {graph_->wholes(axes)}, attributes);
    }
    attributes.emplace("axes", ModelAttribute::wholes(axes));
    return apply(op, {}, attributes);
}

OnnxValue OnnxValue::accumulated(std::int64_t axis) const {
    return apply("CumSum", {graph_->wholes({}, {axis})});
}

OnnxValue OnnxValue::smallest(std::int64_t count) const {
    return graph_->add(
        {"TopK", {name_, graph_->wholes({count}).name()}, {}, {{"largest", ModelAttribute::whole(0)}}}, type_,
        2);
}

OnnxValue OnnxValue::joined(const std::vector<OnnxValue>& parts, std::int64_t axis) {
    return parts.size() == 1 ? parts.front()
                             : parts.front().apply("Concat", {parts.begin() + 1, parts.end()},
                                                   {{"axis", ModelAttribute::whole(axis)}});
}

std::string OnnxGraph::newName(std::string_view kind) {
    return fmt::format("{}{}_{}", prefix_, kind, ++names_);
}

OnnxValue OnnxGraph::addInput(const std::string& name, StoredType type, const Shape& shape) {
    model_.inputs.push_back(fixedPort(name, type, shape));
    return {*this, name, type};
}

OnnxValue OnnxGraph::constant(const Constant& values) {
    std::string& name = constants_[values.digest().then(std::as_bytes(std::span(values.shape())))];
    if (name.empty()) {
        name = newName("constant");
        model_.weights.emplace(name, values);
    }
    return {*this, name, values.type()};
}

OnnxValue OnnxGraph::wholes(const Shape& shape, const Shape& values) {
    return constant(Constant::of(StoredType::S64, shape, std::vector<double>(values.begin(), values.end())));
}

OnnxValue OnnxGraph::add(ModelNode node, StoredType type, std::size_t outputs) {
    node.outputs.resize(outputs);
    std::ranges::generate(node.outputs, [&] { return newName(node.op); });
    return {*this, model_.nodes.emplace_back(std::move(node)).outputs.front(), type};
}

std::string OnnxGraph::merge(const Model& other, const std::vector<OnnxValue>& inputs,
                             const std::string& output) {
    const auto renamed = [&](const std::string& name) {
        const auto port = std::ranges::find(other.inputs, name, &ModelPort::name);
        if (port != other.inputs.end()) {
            return inputs.at(port - other.inputs.begin()).name();
        }
        return name.empty() ? name : prefix_ + "net/" + name;
    };
    for (const auto& [name, values] : other.weights) {
        model_.weights.emplace(renamed(name), values);
    }
    for (ModelNode node : other.nodes) {
        std::ranges::transform(node.inputs, node.inputs.begin(), renamed);
        std::ranges::transform(node.outputs, node.outputs.begin(), renamed);
        model_.nodes.push_back(std::move(node));
    }
    return renamed(output);
}

Model OnnxGraph::finish(const OnnxValue& result, const std::string& name, const Shape& shape) {
    model_.nodes.push_back({"Identity", {result.name()}, {name}});
    Model model{model_.opset, model_.inputs, {fixedPort(name, result.type(), shape)}};
    std::set<std::string> needed{name};
    for (const ModelNode& node : std::views::reverse(model_.nodes)) {
        if (std::ranges::any_of(node.outputs,
                                [&](const std::string& each) { return needed.contains(each); })) {
            needed.insert(node.inputs.begin(), node.inputs.end());
            needed.erase("");
            model.nodes.push_back(node);
        }
    }
    std::ranges::reverse(model.nodes);
    std::ranges::copy_if(model_.weights, std::inserter(model.weights, model.weights.end()),
                         [&](const auto& entry) { return needed.contains(entry.first); });
    return model;
}

}  // namespace tl
