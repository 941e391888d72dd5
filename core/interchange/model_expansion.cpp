#include "core/interchange/model_expansion.h"

#include <ranges>
#include <set>

#include <fmt/format.h>

#include "core/interchange/model_inputs.h"
#include "core/interchange/operators/operator.h"

namespace tl {
namespace {

using interchange::GraphTensor;

/// Later ones may have changed what an operator means.
constexpr std::int64_t kNewestOpset = 24;

std::vector<std::string> unsupportedIn(const ModelNode& node) {
    const interchange::Operator* known = interchange::findOperator(node.op);
    if (known == nullptr) {
        return {node.op};
    }
    std::vector<std::string> all;
    for (const auto& [name, value] : node.attributes) {
        if (std::ranges::count(known->attributes, name) == 0) {
            all.push_back(fmt::format("{}'s attribute {}", node.op, name));
        }
    }
    return all;
}

/// How the viewer takes a tensor whose axes the model has not shown to be a picture's.
std::string usualLettersFor(const Shape& shape) {
    if (shape.size() < 4) {
        return std::string("nhw").substr(3 - shape.size());
    }
    return std::string(shape.size() - 3, 'n') + "chw";
}

class Expander {
public:
    Expander(const Asset& file, DType precision, const std::vector<TensorDesc>& inputs,
             std::vector<const Tensor*> loaded)
        : model_(file.model.get()),
          loaded_(std::move(loaded)),
          expansion_{inputs},
          steps_(expansion_, precision, weightBytes(), file.derived) {}

    Expansion expand() && {
        for (const ModelNode& node : model_->nodes) {
            std::ranges::for_each(node.inputs, [this](const std::string& name) { ++readers_[name]; });
        }
        std::ranges::for_each(model_->outputs, [this](const ModelPort& port) { ++readers_[port.name]; });
        for (std::size_t i = 0; i < model_->inputs.size(); ++i) {
            addLayer({.name = model_->inputs[i].name, .kind = Layer::Kind::Input},
                     [&](Layer& /*layer*/) { return inputAt(i, loaded_[i]); });
        }
        for (const auto& weights : model_->weights) {
            addLayer({.name = weights.first, .kind = Layer::Kind::Weights},
                     [&](Layer& /*layer*/) { return GraphTensor::of(weights.second); });
        }
        for (const auto& [name, kind] : model_->unreadWeights) {
            addLayer({.name = name,
                      .kind = Layer::Kind::Weights,
                      .obstacle = fmt::format("'{}' is {}, which cannot be read", name, kind)},
                     {});
        }
        std::ranges::for_each(model_->nodes, [this](const ModelNode& node) { addNode(node); });
        return std::move(expansion_);
    }

private:
    /// A loaded input may serve as weights.
    std::int64_t weightBytes() const {
        std::int64_t bytes = model_->weightBytes();
        for (const Tensor* tensor : loaded_) {
            bytes += tensor != nullptr ? tensor->desc().byteCount() : 0;
        }
        return bytes;
    }

    int nextStep() const { return static_cast<int>(expansion_.steps.size()) + 1; }

    GraphTensor inputAt(std::size_t index, const Tensor* loaded) {
        const TensorDesc desc = expansion_.inputs[index];
        const StoredType type = model_->inputs[index].type.value();
        GraphTensor input{type, desc.shape(), steps_.convert(static_cast<int>(index), steps_.storageOf(type)),
                          interchange::plainOrder(desc.layout.rank())};
        input.letters = desc.layout.rank() == 4 && desc.layout.batchRank() == 1 && !desc.isLayoutAmbiguous
                            ? desc.layout.name()
                            : "";
        if (loaded != nullptr) {
            input.constant = Constant(storedTypeOf(desc.dtype), desc.shape(), loaded->storage());
        }
        return input;
    }

    /// Gives the layer its nodes. A tensor that no device can hold may still serve in folding.
    void place(Layer& layer, const GraphTensor& tensor) {
        if (tensor.count() == 0) {
            throw UserError(fmt::format("'{}' is empty", layer.name));
        }
        layer.innerNode = steps_.nodeOf(tensor, tensor.order);
        layer.order = tensor.order;
        layer.steps.end = nextStep();
        layer.node = steps_.view(steps_.nodeOf(tensor, interchange::plainOrder(tensor.rank())), tensor.shape,
                                 tensor.letters.empty() ? usualLettersFor(tensor.shape) : tensor.letters);
    }

    void addLayer(Layer layer, const std::function<GraphTensor(Layer&)>& make) {
        steps_.beginLayer(layer.name);
        layer.steps = {nextStep(), nextStep()};
        std::optional<GraphTensor> tensor;
        try {
            if (layer.hasValues()) {
                tensor = make(layer);
                layer.kind = layer.kind == Layer::Kind::Computed && tensor->isConstant() ? Layer::Kind::Folded
                                                                                         : layer.kind;
                place(layer, *tensor);
            }
        } catch (const UserError& error) {
            layer.obstacle = layer.op.empty() || tensor ? error.what()
                                                        : fmt::format("the {} that makes '{}': {}", layer.op,
                                                                      layer.name, error.what());
        }
        tensors_.push_back(std::move(tensor));
        layerNumbers_.emplace(layer.name, expansion_.layers.size());
        expansion_.layers.push_back(std::move(layer));
    }

    /// Returns `unfolded` where the operator cannot be folded here.
    GraphTensor folded(Layer& layer, const interchange::Operator& known, const interchange::Call& call,
                       const GraphTensor& unfolded) {
        if (unfolded.isConstant() || call.input().isConstant()) {
            return unfolded;
        }
        const TensorDesc inner = steps_.descAt(call.input().node.value());
        const int apart =
            steps_.view(steps_.nodeOf(unfolded, call.input().order), inner.shape(), inner.layout.name());
        const int first = nextStep();
        const std::optional<GraphTensor> tensor = known.fold(call);
        if (tensor) {
            layer.unfoldedNode = apart;
            layer.steps.first = first;
        }
        return tensor.value_or(unfolded);
    }

    void addNode(const ModelNode& node) {
        Layer layer{.op = node.op};
        std::vector<std::optional<GraphTensor>> inputs(node.inputs.size());
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            if (!node.inputs[i].empty()) {
                const std::size_t read = layer.inputs.emplace_back(layerNumbers_.at(node.inputs[i]));
                inputs[i] = tensors_[read];
                layer.obstacle =
                    inputs[i] || !layer.hasValues() ? layer.obstacle : expansion_.layers[read].obstacle;
            }
        }
        const interchange::Operator* known = interchange::findOperator(node.op);
        if (const std::vector<std::string> lacking = unsupportedIn(node);
            !lacking.empty() && layer.hasValues()) {
            layer.obstacle = fmt::format("{} is not supported", lacking.front());
        }
        layer.approximation = known ? known->approximation : 0;
        std::optional<interchange::Outputs> outputs;
        for (std::size_t i = 0; i < node.outputs.size(); ++i) {
            if (layer.name = node.outputs[i]; layer.name.empty()) {
                continue;
            }
            addLayer(layer, [&](Layer& added) {
                const interchange::Call call(steps_, node, model_->opset, inputs);
                if (!outputs) {
                    outputs = known->expand(call);
                }
                if (i >= outputs->size()) {
                    throw UserError(fmt::format("its output {} is not supported", i + 1));
                }
                const bool mayFold = known->fold && readers_.at(node.inputs.front()) == 1;
                return mayFold ? folded(added, *known, call, (*outputs)[i]) : (*outputs)[i];
            });
            // The other outputs would fail in the same way.
            layer.obstacle = outputs ? "" : expansion_.layers.back().obstacle;
        }
    }

    const Model* model_;
    /// For each input, its values where a load gives them.
    std::vector<const Tensor*> loaded_;
    Expansion expansion_;
    interchange::StepBuilder steps_;
    /// For each layer, where it could be made.
    std::vector<std::optional<GraphTensor>> tensors_;
    std::map<std::string, std::size_t> layerNumbers_;
    /// For each tensor, how many nodes read it. Being an output of the model counts as one.
    std::map<std::string, int> readers_;
};

std::vector<std::string> linesOf(std::string_view text) {
    std::vector<std::string> lines;
    for (const auto part : std::views::split(text.substr(0, text.find_last_not_of("\r\n") + 1), '\n')) {
        const std::string_view line(part.begin(), part.end());
        lines.emplace_back(line.substr(0, line.find_last_not_of("\r \t") + 1));
    }
    return lines;
}

}  // namespace

std::vector<std::string> unsupportedIn(const Model& model) {
    std::set<std::string> all;
    for (const ModelNode& node : model.nodes) {
        std::ranges::move(unsupportedIn(node), std::inserter(all, all.end()));
    }
    if (model.opset > kNewestOpset) {
        all.insert(fmt::format("opset {}", model.opset));
    }
    return {all.begin(), all.end()};
}

Expansion expandModel(const Arguments& args, const std::vector<const Tensor*>& loaded) {
    const auto valueOf = [&](std::string_view key) { return args.value(args.operation().parameter(key)); };
    if (!valueOf("file")) {
        throw UserError("it needs a file");
    }
    const Asset file = std::get<Asset>(valueOf("file").value());
    const Model& model = *file.model;
    const std::vector<std::string> lacking = unsupportedIn(model);
    const std::string allLacking =
        fmt::format("the model uses what is not supported: {}", fmt::join(lacking, ", "));
    if (model.opset > kNewestOpset) {
        throw UserError(allLacking);
    }
    const DType precision = args.type(args.operation().parameter("precision"));
    interchange::checkInputs(model, args.inputs(), precision);

    Expansion expansion = Expander(file, precision, args.inputs(), loaded).expand();
    const std::optional<Value> labels = valueOf("labels");
    expansion.labels = labels ? linesOf(*std::get<Asset>(*labels).text) : model.labels;
    const std::string output = std::get<std::string>(valueOf("output").value_or(model.outputs.front().name));
    expansion.output =
        expansion.findLayer(output) ? *expansion.findLayer(output) : expansion.layerWithValues(output);
    const std::string& obstacle = expansion.layers[expansion.output].obstacle;
    if (!obstacle.empty()) {
        const bool isListed = std::ranges::any_of(
            lacking, [&](const std::string& each) { return obstacle.starts_with(each + " is not"); });
        expansion.fault = isListed ? allLacking : obstacle + (lacking.empty() ? "" : "; " + allLacking);
    } else if (!lacking.empty()) {
        expansion.warnings.push_back(allLacking + "; this output does not need that");
    }
    if (const Shape shape =
            obstacle.empty() ? expansion.descAt(expansion.layers[expansion.output].node).shape() : Shape();
        labels && shape.size() == 2 && shape[1] != std::ssize(expansion.labels)) {
        expansion.warnings.push_back(fmt::format("labels has {} lines for {} classes, and so is not used",
                                                 expansion.labels.size(), shape[1]));
    }
    if (std::ranges::count(model.inputs, StoredType::F64, &ModelPort::type) > 0) {
        expansion.warnings.emplace_back("the model takes f64, and is computed in f32");
    }
    return expansion;
}

Tensor inInnerOrder(const Expansion& expansion, const Layer& layer, const Tensor& values) {
    const TensorDesc inner = expansion.descAt(layer.innerNode).withType(values.desc().dtype);
    Bytes bytes(inner.byteCount());
    interchange::transposeBytes(values.bytes().data(), expansion.descAt(layer.node).shape(), layer.order,
                                sizeOf(inner.dtype), bytes.data());
    return {inner, std::move(bytes)};
}

}  // namespace tl
