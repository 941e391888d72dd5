#include "core/codegen/onnx_chain.h"

#include <fmt/core.h>

#include "core/io/onnx/model_file.h"
#include "core/ops/expansion.h"
#include "core/ops/onnx/onnx_tensor.h"
#include "core/ops/operation.h"

namespace tl {
namespace {

/// A model keeps its own opset where it can, since converting it is the riskier way.
std::int64_t opsetFor(const Chain& chain, const std::vector<bool>& isNeeded) {
    constexpr std::int64_t kUsualOpset = 17;
    std::optional<std::int64_t> opset;
    for (const ChainStep& step : chain.steps) {
        if (step.expansion && isNeeded[step.number]) {
            opset = std::max(opset.value_or(OnnxGraph::kOldestOpset), modelOf(step).opset);
        }
    }
    return opset.value_or(kUsualOpset);
}

OnnxTensor mergedModel(OnnxGraph& graph, const ChainStep& step, const std::vector<OnnxTensor>& inputs) {
    const Expansion& expansion = *step.expansion;
    const Model& model = modelOf(step);
    std::vector<OnnxValue> given;
    for (std::size_t i = 0; i < model.inputs.size(); ++i) {
        OnnxValue value = inputs[i].stored();
        const Layer& layer = expansion.layers[i];
        if (layer.hasValues() && expansion.descAt(layer.node).shape() != expansion.inputs[i].shape()) {
            value = value.reshaped(expansion.descAt(layer.node).shape());
        }
        given.push_back(value.as(model.inputs[i].type.value_or(value.type())));
    }
    const std::string& output = expansion.layers[expansion.output].name;
    const TensorDesc& desc = step.computation->output();
    const StoredType type = storedTypeOf(desc.dtype);
    const OnnxValue result(graph, graph.merge(withOpset(model, graph.opset()), given, output), type);
    const auto port = std::ranges::find(model.outputs, output, &ModelPort::name);
    const bool hasType = port != model.outputs.end() && port->type == type;
    return OnnxTensor::ofStored(
        hasType ? result : result.apply("Cast", {}, {{"to", ModelAttribute::whole(onnxNumberOf(type))}}),
        desc);
}

OnnxTensor writtenStep(OnnxGraph& graph, const ChainStep& step, const std::vector<OnnxTensor>& inputs) {
    const Computation& computation = *step.computation;
    const TensorDesc& desc = computation.output();
    if (const Tensor* loaded = step.loadedTensor()) {
        const auto bytes = std::make_shared<const Bytes>(Bytes::copyOf(loaded->bytes()));
        return OnnxTensor::ofStored(graph.constant({storedTypeOf(desc.dtype), desc.shape(), bytes}), desc);
    }
    if (is<Reinterpretation>(computation)) {
        return OnnxTensor::ofStored(inputs[0].stored().reshaped(desc.shape()), desc);
    }
    return step.expansion ? mergedModel(graph, step, inputs) : computation.toOnnx(inputs);
}

}  // namespace

const Model& modelOf(const ChainStep& step) {
    return *std::get<Asset>(step.arguments->values().at("file")).model;
}

Model onnxModelOf(const Chain& chain) {
    const TensorDesc output = chain.output();
    const int last = chain.producerOf(static_cast<int>(chain.steps.size()));
    const std::vector<bool> isNeeded = nodesNeededFor(chain.steps, {last});
    OnnxGraph graph(opsetFor(chain, isNeeded));
    std::map<int, OnnxTensor> nodes{
        {0, OnnxTensor::ofStored(
                graph.addInput("input", storedTypeOf(chain.input.dtype), chain.input.shape()), chain.input)}};
    for (const ChainStep& step : chain.steps) {
        if (!isNeeded[step.number]) {
            continue;
        }
        std::vector<OnnxTensor> inputs;
        std::ranges::transform(step.inputs, std::back_inserter(inputs),
                               [&](int node) { return nodes.at(node); });
        graph.setPrefix(fmt::format("{}_{}/", step.number, step.operation->name));
        try {
            nodes.emplace(step.number, writtenStep(graph, step, inputs));
        } catch (const UserError& error) {
            throw UserError(fmt::format("{} cannot be exported as ONNX: {}", step.label(), error.what()));
        }
    }
    return graph.finish(nodes.at(last).stored(), "output", output.shape());
}

}  // namespace tl
