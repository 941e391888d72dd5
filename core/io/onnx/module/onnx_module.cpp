#include <climits>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "core/base/number_text.h"
#include "core/io/common/streams.h"
#include "core/io/onnx/module/model_writer.h"
#include "core/io/onnx/onnx_codec.h"

namespace tl {
namespace {

template <class Message>
Message parseMessage(std::span<const std::byte> file, std::string_view what) {
    Message message;
    const google::protobuf::LogSilencer quiet;
    if (file.size() > INT_MAX || !message.ParseFromArray(file.data(), static_cast<int>(file.size()))) {
        throw UserError(fmt::format("it is not {}, or it is cut short or damaged", what));
    }
    return message;
}

Bytes externalBytesOf(const onnx::TensorProto& tensor, std::int64_t size, const ExternalReader& external) {
    std::map<std::string, std::string> entries{{"offset", "0"}, {"length", std::to_string(size)}};
    for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
        entries[entry.key()] = entry.value();
    }
    const std::int64_t offset = numberFrom<std::int64_t>(entries["offset"]).value_or(-1);
    if (!external || offset < 0 || numberFrom<std::int64_t>(entries["length"]) != size) {
        throw UserError(fmt::format("'{}' does not say rightly where its {} bytes are", tensor.name(), size));
    }
    return external(entries["location"], offset, size);
}

/// Narrow types lie in the low bytes of a list of wider ones.
template <class List>
Bytes lowBytesOf(const List& list, std::size_t size) {
    Bytes bytes(list.size() * size);
    for (int i = 0; i < list.size(); ++i) {
        std::memcpy(bytes.data() + i * size, &list[i], size);
    }
    return bytes;
}

Bytes innerBytesOf(const onnx::TensorProto& tensor, StoredType type) {
    const std::size_t size = traitsOf(type).size;
    if (tensor.has_raw_data()) {
        return Bytes::copyOf(bytesOf(tensor.raw_data()));
    }
    switch (type) {
    case StoredType::F32: return lowBytesOf(tensor.float_data(), size);
    case StoredType::F64: return lowBytesOf(tensor.double_data(), size);
    case StoredType::S64: return lowBytesOf(tensor.int64_data(), size);
    case StoredType::U32:
    case StoredType::U64: return lowBytesOf(tensor.uint64_data(), size);
    default: return lowBytesOf(tensor.int32_data(), size);
    }
}

/// Nothing for a type that is not read.
std::optional<StoredArray> arrayOf(const onnx::TensorProto& tensor, const ExternalReader& external) {
    const std::optional<StoredType> type = storedTypeOfOnnx(tensor.data_type());
    if (!type) {
        return std::nullopt;
    }
    const Shape shape(tensor.dims().begin(), tensor.dims().end());
    const std::int64_t size = namingFile(fmt::format("'{}'", tensor.name()),
                                         [&] { return checkedByteCount(shape, traitsOf(*type).size); });
    Bytes bytes = tensor.data_location() == onnx::TensorProto::EXTERNAL
                      ? externalBytesOf(tensor, size, external)
                      : innerBytesOf(tensor, *type);
    if (std::ssize(bytes) != size) {
        throw UserError(fmt::format("'{}' is {} {}, which takes {} bytes, but it has {}", tensor.name(),
                                    formatShape(shape), traitsOf(*type).name, size, bytes.size()));
    }
    return StoredArray{*type, shape, std::move(bytes)};
}

std::optional<Constant> constantOf(const onnx::TensorProto& tensor, const ExternalReader& external) {
    std::optional<StoredArray> array = arrayOf(tensor, external);
    return array && array->type <= StoredType::F64 ? std::optional(Constant::of(std::move(*array)))
                                                   : std::nullopt;
}

ModelAttribute attributeOf(const onnx::AttributeProto& given, const ExternalReader& external) {
    switch (given.type()) {
    case onnx::AttributeProto::FLOAT: return ModelAttribute::real(given.f());
    case onnx::AttributeProto::INT: return ModelAttribute::whole(given.i());
    case onnx::AttributeProto::FLOATS:
        return {.numbers = std::vector<double>(given.floats().begin(), given.floats().end()),
                .form = ModelAttribute::Form::Floats};
    case onnx::AttributeProto::INTS: return {std::vector<double>(given.ints().begin(), given.ints().end())};
    case onnx::AttributeProto::STRING: return {.text = given.s()};
    case onnx::AttributeProto::TENSOR: return {.tensor = constantOf(given.t(), external)};
    default: return {};
    }
}

bool isOnnxDomain(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

ModelNode nodeOf(const onnx::NodeProto& given, const ExternalReader& external) {
    ModelNode node{isOnnxDomain(given.domain()) ? given.op_type() : given.domain() + "." + given.op_type(),
                   {given.input().begin(), given.input().end()},
                   {given.output().begin(), given.output().end()}};
    for (const onnx::AttributeProto& attribute : given.attribute()) {
        node.attributes.emplace(attribute.name(), attributeOf(attribute, external));
    }
    return node;
}

ModelPort portOf(const onnx::ValueInfoProto& given) {
    const onnx::TypeProto::Tensor& tensor = given.type().tensor_type();
    ModelPort port{given.name(), storedTypeOfOnnx(tensor.elem_type())};
    if (tensor.has_shape()) {
        port.axes.emplace();
        for (const onnx::TensorShapeProto::Dimension& axis : tensor.shape().dim()) {
            // Some converters write a dynamic axis as 0 or -1.
            port.axes->push_back(
                {axis.dim_value() > 0 ? std::optional(axis.dim_value()) : std::nullopt, axis.dim_param()});
        }
    }
    return port;
}

void takeWeights(onnx::GraphProto& graph, const ExternalReader& external, Model& model) {
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
        if (const std::optional<Constant> values = constantOf(tensor, external)) {
            model.weights.insert_or_assign(tensor.name(), *values);
        } else {
            model.unreadWeights[tensor.name()] = fmt::format("ONNX's type number {}", tensor.data_type());
        }
        // The weights are most of a model, and need not be held a third time.
        std::string().swap(*tensor.mutable_raw_data());
    }
    for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer()) {
        model.unreadWeights[tensor.values().name()] = "a sparse tensor";
    }
}

Model parseModel(std::span<const std::byte> file, const ExternalReader& external) {
    auto proto = parseMessage<onnx::ModelProto>(file, "an ONNX model");
    Model model;
    for (const onnx::OperatorSetIdProto& set : proto.opset_import()) {
        model.opset = isOnnxDomain(set.domain()) ? set.version() : model.opset;
    }
    if (proto.graph().output().empty() || proto.opset_import().empty()) {
        throw UserError(
            "it has no graph with an output, or no opset: it is not an ONNX model, or it is cut short");
    }
    takeWeights(*proto.mutable_graph(), external, model);
    for (const onnx::ValueInfoProto& input : proto.graph().input()) {
        if (!model.weights.contains(input.name()) && !model.unreadWeights.contains(input.name())) {
            model.inputs.push_back(portOf(input));
        }
    }
    std::ranges::transform(proto.graph().output(), std::back_inserter(model.outputs), portOf);
    for (const onnx::NodeProto& node : proto.graph().node()) {
        model.nodes.push_back(nodeOf(node, external));
    }
    return model;
}

StoredArray parseTensor(std::span<const std::byte> file) {
    const auto proto = parseMessage<onnx::TensorProto>(file, "an ONNX TensorProto");
    std::optional<StoredArray> array = arrayOf(proto, {});
    if (!array) {
        throw UserError("it is not an ONNX TensorProto of real numbers");
    }
    return std::move(*array);
}

std::string embedWeights(std::span<const std::byte> file, const ExternalReader& external) {
    auto proto = parseMessage<onnx::ModelProto>(file, "an ONNX model");
    const auto embed = [&](onnx::TensorProto& tensor) {
        if (const auto array = tensor.data_location() == onnx::TensorProto::EXTERNAL
                                   ? arrayOf(tensor, external)
                                   : std::nullopt) {
            tensor.set_raw_data(array->bytes.data(), array->bytes.size());
            tensor.clear_data_location();
            tensor.clear_external_data();
        }
    };
    std::ranges::for_each(*proto.mutable_graph()->mutable_initializer(), embed);
    for (onnx::NodeProto& node : *proto.mutable_graph()->mutable_node()) {
        for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
            if (attribute.has_t()) {
                embed(*attribute.mutable_t());
            }
        }
    }
    if (proto.ByteSizeLong() > INT_MAX) {
        throw UserError("with its weights, it is past the 2 GiB that one ONNX file can hold");
    }
    return proto.SerializeAsString();
}

}  // namespace
}  // namespace tl

tl::OnnxCodec tensorloupeOnnxCodec() {
    return {tl::parseModel, tl::parseTensor, tl::embedWeights, tl::serializeModel, tl::serializeInOpset};
}
