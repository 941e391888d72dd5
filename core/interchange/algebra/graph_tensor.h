#pragma once

#include "core/io/onnx/constant.h"

namespace tl::interchange {

/// For each axis in memory, slowest first, which of a tensor's own axes it is.
using AxisOrder = std::vector<std::size_t>;

AxisOrder plainOrder(std::size_t rank);

/// The items of `values` at the places that `order` lists.
template <class List>
List inOrder(const List& values, const AxisOrder& order) {
    List ordered;
    for (const std::size_t axis : order) {
        ordered.push_back(values.at(axis));
    }
    return ordered;
}

/// Where `axis` is in `order`.
std::size_t placeIn(const AxisOrder& order, std::size_t axis);

/// The product of the lengths from `first` up to `end`.
std::int64_t productOf(const Shape& shape, std::size_t first, std::size_t end);

bool isFloatType(StoredType type);

/// One of a model's tensors while the model is expanded.
struct GraphTensor {
    /// As the model has it. `StepBuilder::storageOf` says how a device holds that.
    StoredType type = StoredType::F32;
    Shape shape;
    /// Holds its values, under any description. A constant has none until a step needs one.
    std::optional<int> node;
    /// That of the node's memory. So a transposition moves nothing, and pictures keep their channels last.
    AxisOrder order;
    /// Also set for an input whose values are known, which may then serve as weights or as a shape.
    std::optional<Constant> constant;
    /// A layout's letter for each axis, where the model shows which is which.
    std::string letters;

    static GraphTensor of(const Constant& values);
    static GraphTensor scalar(double value, StoredType type = StoredType::F32);
    /// A list of 64-bit integers.
    static GraphTensor list(const Shape& values);

    std::size_t rank() const { return shape.size(); }
    std::int64_t count() const { return tl::productOf(shape); }
    bool isConstant() const { return !node; }
    /// The same kind of tensor with other lengths, in another node.
    GraphTensor movedTo(int otherNode, Shape otherShape) const;
};

}  // namespace tl::interchange
