// The operators that work element by element. Each is a formula.
#include <cmath>

#include <fmt/core.h>

#include "core/interchange/operators/operator.h"
#include "core/ops/operation_list.h"

namespace tl::interchange {
namespace {

/// ONNX Runtime's polynomials are this far from the functions that level off at 0 or 1.
constexpr double kLevellingError = 4e-7;

struct Setting {
    std::string_view name;
    double usual = 0;
};

/// The settings follow the input among the operands.
Operator function(std::string_view name, std::string_view pattern, const std::vector<Setting>& settings = {},
                  double approximation = 0) {
    Operator made{name,
                  {},
                  [=](const Call& call) {
                      std::vector operands{call.input()};
                      for (const Setting& setting : settings) {
                          operands.push_back(GraphTensor::scalar(call.number(setting.name, setting.usual)));
                      }
                      return Outputs{compute(call.steps(), pattern, operands, call.input().type)};
                  },
                  approximation};
    std::ranges::transform(settings, std::back_inserter(made.attributes), &Setting::name);
    return made;
}

GraphTensor combined(const Call& call, std::string_view pattern, StoredType type) {
    return compute(call.steps(), pattern, {call.input(0), call.input(1)}, type);
}

/// Of two inputs, or of any number from left to right.
Operator combination(std::string_view name, std::string_view pattern) {
    return {name, {}, [=](const Call& call) {
                const std::vector<GraphTensor> inputs = call.inputs();
                GraphTensor result = inputs.front();
                for (const GraphTensor& next : std::span(inputs).subspan(1)) {
                    result = compute(call.steps(), pattern, {result, next}, result.type);
                }
                return Outputs{result};
            }};
}

Operator comparison(std::string_view name, std::string_view pattern) {
    return {name, {}, [=](const Call& call) { return Outputs{combined(call, pattern, StoredType::Bool)}; }};
}

Outputs divide(const Call& call) {
    const StoredType type = call.input().type;
    return {combined(call, isFloatType(type) ? "{0} / {1}" : "trunc({0} / {1})", type)};
}

Outputs modulo(const Call& call) {
    return {combined(call, call.whole("fmod", 0) != 0 ? "fmod({0}, {1})" : "{0} % {1}", call.input().type)};
}

Outputs power(const Call& call) {
    const GraphTensor& base = call.input();
    const GraphTensor& exponent = call.input(1);
    // A formula multiplies out a small exponent that is written in it.
    const bool isWrittenOut =
        exponent.isConstant() && exponent.count() == 1 && exponent.rank() <= base.rank() &&
        std::ranges::count(std::array{-1.0, 0.5, 1.0, 2.0, 3.0, 4.0}, exponent.constant->at(0)) > 0;
    const std::string pattern =
        isWrittenOut ? fmt::format("{{0}} ** {}", exponent.constant->at(0)) : "pow({0}, {1})";
    const bool truncates = !isFloatType(base.type) && (isFloatType(exponent.type) || isWrittenOut);
    // A device's power may fall just short of a whole result.
    return {compute(call.steps(), truncates ? "trunc((" + pattern + ") * 1.000002)" : pattern,
                    isWrittenOut ? std::vector{base} : std::vector{base, exponent}, base.type)};
}

Outputs clip(const Call& call) {
    std::vector operands{call.input()};
    std::string pattern = "{0}";
    for (const auto& [limit, bound, index] : {std::tuple{"min", "max", 1}, {"max", "min", 2}}) {
        if (call.has(limit) || call.hasInput(index)) {
            pattern = fmt::format("{}({}, {{{}}})", bound, pattern, operands.size());
            operands.push_back(call.has(limit) ? GraphTensor::scalar(call.number(limit)) : call.input(index));
        }
    }
    return {compute(call.steps(), pattern, operands, call.input().type)};
}

Outputs gelu(const Call& call) {
    const std::string kind = call.text("approximate", "none");
    if (kind != "none" && kind != "tanh") {
        refuseValue("approximate", kind);
    }
    return {compute(call.steps(),
                    kind == "none" ? "0.5 * {0} * (1 + erf({0} * 0.70710678))"
                                   : "{0} * sigmoid(1.59576912 * ({0} + 0.044715 * {0} ** 3))",
                    {call.input()}, call.input().type)};
}

StoredType typeNumbered(const Call& call, std::string_view attribute) {
    const std::optional<StoredType> type = storedTypeOfOnnx(call.number(attribute));
    if (!type || *type > StoredType::F64 || *type == StoredType::BF16) {
        refuseValue(attribute,
                    type ? std::string(traitsOf(*type).name) : fmt::format("{}", call.number(attribute)));
    }
    return *type;
}

GraphTensor cast(StepBuilder& steps, const GraphTensor& tensor, StoredType type) {
    if (type == tensor.type) {
        return tensor;
    }
    if (type == StoredType::Bool || isFloatType(type)) {
        return type == StoredType::Bool ? compute(steps, "{0} != 0", {tensor}, type)
                                        : withType(steps, tensor, type);
    }
    // A narrower integer keeps the low bits, and a float loses its fraction.
    if (tensor.isConstant()) {
        const Interval limits = limitsOf(steps.storageOf(type));
        return Constant::isHeldAsStored(type)
                   ? compute(steps, "(trunc({0}) - {1}) % {2} + {1}",
                             {tensor, GraphTensor::scalar(limits.low, StoredType::F64),
                              GraphTensor::scalar(limits.width() + 1, StoredType::F64)},
                             type)
                   : compute(steps, "trunc({0})", {tensor}, type);
    }
    Values values{{"to", typeValue(steps.storageOf(type))}};
    values.insert(isFloatType(tensor.type) ? Values::value_type{"rounding", "toward_zero"}
                                           : Values::value_type{"policy", "wrap"});
    GraphTensor result =
        tensor.movedTo(steps.add(operations::depthConvert(), values,
                                 {steps.view(*tensor.node, inOrder(tensor.shape, tensor.order))}),
                       tensor.shape);
    result.type = type;
    return result;
}

/// A scale or a zero point, with the shape that lines it up with the data.
GraphTensor quantizationInput(const Call& call, std::size_t index) {
    const GraphTensor given = call.hasInput(index) || index == 1 ? call.input(index) : GraphTensor::scalar(0);
    if (given.count() == 1) {
        return reshape(call.steps(), given, {});
    }
    const std::size_t axis = call.axis(1);
    const std::int64_t length = call.input().shape[axis];
    if (const std::int64_t block = call.whole("block_size", 0); block > 0) {
        if (given.rank() != call.input().rank() || given.shape[axis] != (length + block - 1) / block) {
            throw UserError(
                fmt::format("{} scales do not suit blocks of {}", formatShape(given.shape), block));
        }
        return take(call.steps(), given, axis, length, [=](std::int64_t place) { return place / block; });
    }
    Shape shape(call.input().rank() - axis, 1);
    shape.front() = length;
    return reshape(call.steps(), given, shape);
}

Outputs quantizeLinear(const Call& call) {
    StoredType type = call.hasInput(2) ? call.input(2).type : StoredType::U8;
    type = call.whole("output_dtype", 0) != 0 ? typeNumbered(call, "output_dtype") : type;
    const Interval limits = limitsOf(call.steps().storageOf(type));
    // Saturation is what the model asks for, so it is no fault to count.
    return {compute(call.steps(),
                    fmt::format("clamp(round({{0}} / {{1}}) + {{2}}, {}, {})", limits.low, limits.high),
                    {call.input(), quantizationInput(call, 1), quantizationInput(call, 2)}, type)};
}

Outputs dequantizeLinear(const Call& call) {
    return {compute(call.steps(), "({0} - {2}) * {1}",
                    {call.input(), quantizationInput(call, 1), quantizationInput(call, 2)},
                    call.input(1).type)};
}

Outputs dropout(const Call& call) {
    const bool trains = call.hasInput(2) && call.known(2, "training_mode").at(0) != 0;
    if (trains && (!call.hasInput(1) || call.known(1, "ratio").at(0) != 0)) {
        refuseValue("training_mode", "1");
    }
    if (call.outputCount() < 2 || call.opset() < 12) {
        return {call.input()};
    }
    return {call.input(),
            broadcastTo(call.steps(), GraphTensor::scalar(1, StoredType::Bool), call.input().shape)};
}

}  // namespace

std::vector<Operator> arithmeticOperators() {
    return {function("Abs", "abs({0})"),
            function("Neg", "-{0}"),
            function("Sign", "sign({0})"),
            function("Floor", "floor({0})"),
            function("Ceil", "ceil({0})"),
            function("Round", "round({0})"),
            function("Reciprocal", "1 / {0}"),
            function("Sqrt", "sqrt({0})"),
            function("Exp", "exp({0})"),
            function("Log", "log({0})", {}, kLevellingError),
            function("Sin", "sin({0})", {}, kLevellingError),
            function("Cos", "cos({0})", {}, kLevellingError),
            function("Not", "!{0}"),
            function("Relu", "max({0}, 0)"),
            function("LeakyRelu", "{0} < 0 ? {0} * {1} : {0}", {{"alpha", 0.01}}),
            function("Elu", "{0} < 0 ? {1} * expm1({0}) : {0}", {{"alpha", 1}}, kLevellingError),
            function("Selu", "{2} * ({0} > 0 ? {0} : {1} * expm1({0}))",
                     {{"alpha", 1.67326319}, {"gamma", 1.05070102}}, kLevellingError),
            function("Sigmoid", "sigmoid({0})", {}, kLevellingError),
            function("HardSigmoid", "clamp({0} * {1} + {2}, 0, 1)", {{"alpha", 0.2}, {"beta", 0.5}},
                     kLevellingError),
            function("HardSwish", "{0} * clamp({0} / 6 + 0.5, 0, 1)", {}, 3 * kLevellingError),
            function("Tanh", "tanh({0})", {}, kLevellingError),
            function("Softplus", "max({0}, 0) + log1p(exp(-abs({0})))", {}, kLevellingError),
            function("Softsign", "{0} / (1 + abs({0}))"),
            function("Mish", "{0} * tanh(max({0}, 0) + log1p(exp(-abs({0}))))", {}, 10 * kLevellingError),
            function("Erf", "erf({0})", {}, kLevellingError),
            {"Gelu", {"approximate"}, gelu, 10 * kLevellingError},
            {"Clip", {"min", "max"}, clip},
            combination("Add", "{0} + {1}"),
            combination("Sum", "{0} + {1}"),
            combination("Sub", "{0} - {1}"),
            combination("Mul", "{0} * {1}"),
            combination("Min", "min({0}, {1})"),
            combination("Max", "max({0}, {1})"),
            combination("PRelu", "{0} < 0 ? {0} * {1} : {0}"),
            {"Div", {}, divide},
            {"Mod", {"fmod"}, modulo},
            {"Pow", {}, power},
            comparison("Equal", "{0} == {1}"),
            comparison("Less", "{0} < {1}"),
            comparison("LessOrEqual", "{0} <= {1}"),
            comparison("Greater", "{0} > {1}"),
            comparison("GreaterOrEqual", "{0} >= {1}"),
            comparison("And", "{0} && {1}"),
            comparison("Or", "{0} || {1}"),
            comparison("Xor", "{0} != {1}"),
            {"IsNaN",
             {},
             [](const Call& call) {
                 return Outputs{compute(call.steps(), "isnan({0})", {call.input()}, StoredType::Bool)};
             }},
            {"Where",
             {},
             [](const Call& call) {
                 return Outputs{compute(call.steps(), "{0} ? {1} : {2}",
                                        {call.input(0), call.input(1), call.input(2)}, call.input(1).type)};
             }},
            {"Cast",
             {"to", "saturate"},
             [](const Call& call) {
                 return Outputs{cast(call.steps(), call.input(), typeNumbered(call, "to"))};
             }},
            {"CastLike",
             {"saturate"},
             [](const Call& call) { return Outputs{cast(call.steps(), call.input(), call.input(1).type)}; }},
            {"QuantizeLinear", {"axis", "block_size", "output_dtype", "saturate"}, quantizeLinear},
            {"DequantizeLinear", {"axis", "block_size"}, dequantizeLinear},
            {"Identity", {}, [](const Call& call) { return Outputs{call.input()}; }},
            {"Dropout", {"ratio", "seed"}, dropout}};
}

}  // namespace tl::interchange
