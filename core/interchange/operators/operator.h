// What an ONNX operator is to the importer.
#pragma once

#include "core/interchange/algebra/tensor_algebra.h"
#include "core/io/onnx/model.h"

namespace tl::interchange {

/// A node with its inputs at hand. Its functions throw UserError for what is missing or of another kind.
class Call {
public:
    Call(StepBuilder& builder, const ModelNode& node, std::int64_t opset,
         std::vector<std::optional<GraphTensor>> inputs)
        : builder_(&builder), node_(&node), opset_(opset), inputs_(std::move(inputs)) {}

    StepBuilder& steps() const { return *builder_; }
    std::int64_t opset() const { return opset_; }
    std::size_t outputCount() const { return node_->outputs.size(); }

    /// Whether that input is given, and is not empty.
    bool hasInput(std::size_t index) const;
    const GraphTensor& input(std::size_t index = 0) const;
    std::vector<GraphTensor> inputs() const;
    /// An input whose values must be known before the model runs. `what` is for the message.
    const Constant& known(std::size_t index, std::string_view what) const;

    bool has(std::string_view attribute) const { return node_->attributes.contains(attribute); }
    double number(std::string_view attribute, std::optional<double> usual = {}) const;
    std::int64_t whole(std::string_view attribute, std::optional<double> usual = {}) const;
    std::string text(std::string_view attribute, std::string_view usual) const;
    const Constant& tensor(std::string_view attribute) const;
    /// Many lists were attributes in early opsets, and are inputs now. Nothing where it is neither.
    std::optional<std::vector<double>> numbers(std::string_view attribute,
                                               std::optional<std::size_t> index = {}) const;
    std::optional<Shape> wholes(std::string_view attribute, std::optional<std::size_t> index = {}) const;
    Shape requiredWholes(std::string_view attribute, std::optional<std::size_t> index = {}) const;
    /// A list of exactly `count` numbers, which are all `usual` where it is absent.
    Shape wholes(std::string_view attribute, std::size_t count, std::int64_t usual) const;
    /// The attribute "axis", of the first input.
    std::size_t axis(std::optional<double> usual) const;

private:
    StepBuilder* builder_;
    const ModelNode* node_;
    std::int64_t opset_;
    std::vector<std::optional<GraphTensor>> inputs_;
};

// An axis may count back from -1. These throw UserError for one that is not there, or is named twice.
std::size_t axisOf(std::int64_t axis, std::size_t rank);
AxisOrder axesOf(const Shape& axes, std::size_t rank);

[[noreturn]] void refuseValue(std::string_view attribute, std::string_view value);

/// It may give fewer outputs than the node has, and the others are then not supported.
using Outputs = std::vector<GraphTensor>;

struct Operator {
    std::string_view name;
    /// Those that it knows.
    std::vector<std::string_view> attributes;
    std::function<Outputs(const Call&)> expand;
    /// As in Layer.
    double approximation = 0;
    /// May give the same output as a changed copy of the step that makes the first input. It is asked only
    /// where nothing else reads that input.
    std::function<std::optional<GraphTensor>(const Call&)> fold;
};

std::vector<Operator> arithmeticOperators();
std::vector<Operator> reductionOperators();
std::vector<Operator> shapeOperators();
std::vector<Operator> indexingOperators();
std::vector<Operator> productOperators();
std::vector<Operator> poolingOperators();
std::vector<Operator> resizeOperators();

/// Null for an unknown name.
const Operator* findOperator(std::string_view name);

}  // namespace tl::interchange
