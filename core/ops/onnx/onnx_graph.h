// What an operation writes its ONNX form with.
#pragma once

#include <map>

#include "core/io/onnx/model.h"

namespace tl {

class OnnxGraph;

using OnnxAttributes = std::map<std::string, ModelAttribute, std::less<>>;

/// A tensor in a graph that is being written. Each function adds a node and returns its output. Where one
/// takes a value, a plain number stands for a constant of this one's type.
class OnnxValue {
public:
    OnnxValue(OnnxGraph& graph, std::string name, StoredType type)
        : graph_(&graph), name_(std::move(name)), type_(type) {}

    OnnxGraph& graph() const { return *graph_; }
    const std::string& name() const { return name_; }
    StoredType type() const { return type_; }

    /// The operator `op` with this as its first input. Its result has this one's type unless another is
    /// given.
    OnnxValue apply(std::string op, const std::vector<OnnxValue>& others = {}, OnnxAttributes attributes = {},
                    std::optional<StoredType> type = {}) const;
    OnnxValue as(StoredType type) const;

    // Constants of this one's type.
    OnnxValue constant(const Shape& shape, std::span<const double> values) const;
    OnnxValue like(double number) const { return constant({}, {&number, 1}); }
    static OnnxValue like(const OnnxValue& other) { return other; }

    OnnxValue operator+(const auto& other) const { return apply("Add", {like(other)}); }
    OnnxValue operator-(const auto& other) const { return apply("Sub", {like(other)}); }
    OnnxValue operator*(const auto& other) const { return apply("Mul", {like(other)}); }
    OnnxValue operator/(const auto& other) const { return apply("Div", {like(other)}); }
    OnnxValue operator-() const { return apply("Neg"); }
    OnnxValue abs() const { return apply("Abs"); }
    OnnxValue floor() const { return apply("Floor"); }
    /// Ties go to the even number.
    OnnxValue round() const { return apply("Round"); }
    OnnxValue truncated() const { return apply("Sign") * abs().floor(); }
    OnnxValue pow(const auto& exponent) const { return apply("Pow", {like(exponent)}); }
    OnnxValue min(const auto& other) const { return apply("Min", {like(other)}); }
    OnnxValue max(const auto& other) const { return apply("Max", {like(other)}); }
    OnnxValue clamped(double low, double high) const;
    /// What is left of a division that rounds down.
    OnnxValue modulo(const auto& period) const { return *this - (*this / period).floor() * period; }

    // These give booleans.
    OnnxValue operator<(const auto& other) const { return compared("Less", like(other)); }
    OnnxValue operator>(const auto& other) const { return compared("Greater", like(other)); }
    OnnxValue equals(const auto& other) const { return compared("Equal", like(other)); }
    OnnxValue atLeast(const auto& other) const { return (*this > other) | equals(other); }
    OnnxValue isNan() const { return apply("IsNaN", {}, {}, StoredType::Bool); }
    OnnxValue operator|(const OnnxValue& other) const { return apply("Or", {other}); }
    OnnxValue operator&(const OnnxValue& other) const { return apply("And", {other}); }
    /// This value, but for `other` where the condition holds.
    OnnxValue unless(const OnnxValue& condition, const auto& other) const {
        return condition.apply("Where", {like(other), *this}, {}, type_);
    }

    OnnxValue reshaped(const Shape& shape) const;
    OnnxValue transposed(const Shape& order) const;
    OnnxValue sliced(std::int64_t axis, std::int64_t first, std::int64_t end, std::int64_t step = 1) const;
    OnnxValue gathered(std::int64_t axis, const OnnxValue& indices) const;
    /// `op` is such as ReduceSum. With `keepsAxes`, each of them stays with length 1.
    OnnxValue reduced(const std::string& op, const Shape& axes, bool keepsAxes = true) const;
    /// The running sum.
    OnnxValue accumulated(std::int64_t axis) const;
    /// The `count` smallest along the last axis, in rising order.
    OnnxValue smallest(std::int64_t count) const;
    static OnnxValue joined(const std::vector<OnnxValue>& parts, std::int64_t axis);

private:
    OnnxValue compared(std::string op, const OnnxValue& other) const {
        return apply(std::move(op), {other}, {}, StoredType::Bool);
    }

    OnnxGraph* graph_;
    std::string name_;
    StoredType type_;
};

class OnnxGraph {
public:
    /// The oldest that has every operator which the steps use.
    static constexpr std::int64_t kOldestOpset = 11;

    explicit OnnxGraph(std::int64_t opset) : model_{.opset = opset} {}
    OnnxGraph(const OnnxGraph&) = delete;
    OnnxGraph& operator=(const OnnxGraph&) = delete;
    ~OnnxGraph() = default;

    std::int64_t opset() const { return model_.opset; }
    /// The names of the tensors that follow start with it.
    void setPrefix(std::string prefix) { prefix_ = std::move(prefix); }

    OnnxValue addInput(const std::string& name, StoredType type, const Shape& shape);
    OnnxValue constant(const Constant& values);
    OnnxValue wholes(const Shape& values) { return wholes({std::ssize(values)}, values); }
    OnnxValue wholes(const Shape& shape, const Shape& values);
    /// Names the node's outputs, and returns the first.
    OnnxValue add(ModelNode node, StoredType type, std::size_t outputs = 1);
    /// Copies a model of the same opset in, on these inputs, and returns the name that `output` has here.
    std::string merge(const Model& other, const std::vector<OnnxValue>& inputs, const std::string& output);

    /// The model, without whatever the result does not need.
    Model finish(const OnnxValue& result, const std::string& name, const Shape& shape);

private:
    std::string newName(std::string_view kind);

    Model model_;
    std::string prefix_;
    std::int64_t names_ = 0;
    std::map<Digest, std::string> constants_;
};

}  // namespace tl
