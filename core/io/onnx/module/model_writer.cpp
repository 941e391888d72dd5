#include "core/io/onnx/module/model_writer.h"

#include <climits>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>
#include <onnx/version_converter/convert.h>

#include "core/base/errors.h"

namespace tl {
namespace {

/// A double holds the largest 64-bit integer, which Slice takes for "to the end", as one more.
std::int64_t saturatedWhole(double value) {
    return value >= 0x1p63 ? INT64_MAX : static_cast<std::int64_t>(value);
}

std::string rawDataOf(const Constant& values) {
    if (Constant::isHeldAsStored(values.type()) || values.type() == StoredType::F64) {
        return {reinterpret_cast<const char*>(values.bytes()->data()), values.bytes()->size()};
    }
    std::string bytes;
    for (const double value : values.values()) {
        const std::int64_t word = values.type() == StoredType::BF16
                                      ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16U
                                      : saturatedWhole(value);
        bytes.append(reinterpret_cast<const char*>(&word), traitsOf(values.type()).size);
    }
    return bytes;
}

void writeTensor(const Constant& values, onnx::TensorProto& tensor) {
    tensor.set_data_type(onnxNumberOf(values.type()));
    tensor.mutable_dims()->Add(values.shape().begin(), values.shape().end());
    tensor.set_raw_data(rawDataOf(values));
}

void writeAttribute(const ModelAttribute& given, onnx::AttributeProto& attribute) {
    using Form = ModelAttribute::Form;
    if (given.text) {
        attribute.set_type(onnx::AttributeProto::STRING);
        attribute.set_s(*given.text);
    } else if (given.tensor) {
        attribute.set_type(onnx::AttributeProto::TENSOR);
        writeTensor(*given.tensor, *attribute.mutable_t());
    } else if (!given.numbers) {
        throw UserError(
            fmt::format("the attribute {} is of a kind that cannot be written", attribute.name()));
    } else if (given.form == Form::Int) {
        attribute.set_type(onnx::AttributeProto::INT);
        attribute.set_i(saturatedWhole(given.numbers->front()));
    } else if (given.form == Form::Float) {
        attribute.set_type(onnx::AttributeProto::FLOAT);
        attribute.set_f(static_cast<float>(given.numbers->front()));
    } else if (given.form == Form::Ints) {
        attribute.set_type(onnx::AttributeProto::INTS);
        std::ranges::for_each(*given.numbers, [&](double each) { attribute.add_ints(saturatedWhole(each)); });
    } else {
        attribute.set_type(onnx::AttributeProto::FLOATS);
        std::ranges::for_each(*given.numbers,
                              [&](double each) { attribute.add_floats(static_cast<float>(each)); });
    }
}

void writePort(const ModelPort& port, onnx::ValueInfoProto& info) {
    info.set_name(port.name);
    onnx::TypeProto::Tensor& tensor = *info.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(port.type ? onnxNumberOf(*port.type) : 0);
    if (!port.axes) {
        return;
    }
    onnx::TensorShapeProto& shape = *tensor.mutable_shape();
    for (const ModelAxis& axis : *port.axes) {
        axis.length ? shape.add_dim()->set_dim_value(*axis.length)
                    : shape.add_dim()->set_dim_param(axis.name);
    }
}

/// The oldest that may hold that opset, but none in which weights must also be inputs.
int irVersionFor(std::int64_t opset) {
    constexpr std::array kFirstOpsets{12, 15, 19, 21, 23, 24, 25};
    return 6 + static_cast<int>(std::ranges::upper_bound(kFirstOpsets, opset) - kFirstOpsets.begin());
}

onnx::ModelProto protoOf(const Model& model) {
    onnx::ModelProto proto;
    proto.set_ir_version(irVersionFor(model.opset));
    proto.set_producer_name("Tensorloupe");
    proto.add_opset_import()->set_version(model.opset);
    onnx::GraphProto& graph = *proto.mutable_graph();
    graph.set_name("chain");
    std::ranges::for_each(model.inputs, [&](const ModelPort& port) { writePort(port, *graph.add_input()); });
    std::ranges::for_each(model.outputs,
                          [&](const ModelPort& port) { writePort(port, *graph.add_output()); });
    for (const auto& [name, values] : model.weights) {
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(name);
        writeTensor(values, tensor);
    }
    for (const ModelNode& given : model.nodes) {
        onnx::NodeProto& node = *graph.add_node();
        node.set_op_type(given.op);
        node.set_name(given.outputs.empty() ? "" : given.outputs.front());
        node.mutable_input()->Add(given.inputs.begin(), given.inputs.end());
        node.mutable_output()->Add(given.outputs.begin(), given.outputs.end());
        for (const auto& [name, value] : given.attributes) {
            onnx::AttributeProto& attribute = *node.add_attribute();
            attribute.set_name(name);
            writeAttribute(value, attribute);
        }
    }
    return proto;
}

}  // namespace

std::string serializeModel(const Model& model, const std::string& description) {
    onnx::ModelProto proto = protoOf(model);
    proto.set_doc_string(description);
    if (proto.ByteSizeLong() > INT_MAX) {
        throw UserError("the model would be past the 2 GiB that one ONNX file can hold");
    }
    return proto.SerializeAsString();
}

std::string serializeInOpset(const Model& model, std::int64_t opset) {
    try {
        return onnx::version_conversion::ConvertVersion(protoOf(model), static_cast<int>(opset))
            .SerializeAsString();
    } catch (const std::exception& error) {
        throw UserError(
            fmt::format("ONNX cannot convert it from opset {} to {}: {}", model.opset, opset, error.what()));
    }
}

}  // namespace tl
