// An ONNX model as plain data, so that only the module needs Protocol Buffers.
#pragma once

#include <map>

#include "core/io/onnx/constant.h"

namespace tl {

/// It has whichever of these its type calls for, and none where that is a graph or another that is not read.
struct ModelAttribute {
    std::optional<std::vector<double>> numbers;
    std::optional<std::string> text;
    std::optional<Constant> tensor;
    /// How the file stores `numbers`.
    enum class Form : std::uint8_t { Ints, Int, Floats, Float } form = Form::Ints;

    static ModelAttribute whole(std::int64_t number) {
        return {.numbers = std::vector{static_cast<double>(number)}, .form = Form::Int};
    }
    static ModelAttribute wholes(const Shape& list) {
        return {std::vector<double>(list.begin(), list.end())};
    }
    static ModelAttribute real(double number) {
        return {.numbers = std::vector{number}, .form = Form::Float};
    }
};

struct ModelNode {
    /// With its domain in front, where that is not ONNX's own.
    std::string op;
    /// An empty name stands for one that is left out.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::map<std::string, ModelAttribute, std::less<>> attributes;
};

struct ModelAxis {
    /// Nothing for a dynamic axis.
    std::optional<std::int64_t> length;
    std::string name;
};

/// An input or an output of a model.
struct ModelPort {
    std::string name;
    /// Nothing for what is no tensor of numbers.
    std::optional<StoredType> type;
    /// Nothing where even the rank is open.
    std::optional<std::vector<ModelAxis>> axes;

    /// "batch×3×224×224 f32".
    std::string text() const;
};

struct Model {
    /// Of ONNX's own operators.
    std::int64_t opset = 0;
    /// Without those that have weights as their default.
    std::vector<ModelPort> inputs;
    std::vector<ModelPort> outputs;
    std::map<std::string, Constant, std::less<>> weights;
    /// For the weights that could not be read, why.
    std::map<std::string, std::string, std::less<>> unreadWeights;
    /// Each reads only the inputs, the weights and the nodes before it.
    std::vector<ModelNode> nodes;
    /// The names of a classifier's classes, where it brings its own.
    std::vector<std::string> labels;

    std::int64_t weightBytes() const;
};

/// The type that ONNX's TensorProto numbers so. Nothing for text, complex numbers and 4-bit types.
constexpr std::optional<StoredType> storedTypeOfOnnx(double number) {
    using enum StoredType;
    constexpr std::array<std::optional<StoredType>, 21> kTypes{
        {{},  F32, U8,  S8, U16, S16,  S32,    S64,        {},     Bool,      F16,
         F64, U32, U64, {}, {},  BF16, F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz}};
    return number >= 0 && number < kTypes.size() ? kTypes.at(static_cast<std::size_t>(number)) : std::nullopt;
}

constexpr int onnxNumberOf(StoredType type) {
    int number = 0;
    while (storedTypeOfOnnx(number) != type) {
        ++number;
    }
    return number;
}

}  // namespace tl
