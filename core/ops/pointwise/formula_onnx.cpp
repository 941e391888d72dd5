#include "core/ops/pointwise/formula_onnx.h"

#include <cmath>
#include <functional>
#include <numbers>

namespace tl {
namespace {

/// The functions that ONNX has, by our names.
const std::map<std::string_view, std::string> kOneOperand{
    {"negate", "Neg"}, {"abs", "Abs"},     {"sign", "Sign"}, {"floor", "Floor"}, {"ceil", "Ceil"},
    {"sqrt", "Sqrt"},  {"round", "Round"}, {"exp", "Exp"},   {"log", "Log"},     {"sin", "Sin"},
    {"cos", "Cos"},    {"tan", "Tan"},     {"asin", "Asin"}, {"acos", "Acos"},   {"atan", "Atan"},
    {"sinh", "Sinh"},  {"cosh", "Cosh"},   {"tanh", "Tanh"}, {"erf", "Erf"}};
const std::map<std::string_view, std::string> kTwoOperands{
    {"+", "Add"}, {"-", "Sub"}, {"*", "Mul"}, {"/", "Div"}, {"min", "Min"}, {"max", "Max"}, {"pow", "Pow"}};

OnnxValue isTrue(const OnnxValue& x) {
    return x.equals(0).apply("Not");
}

OnnxValue wide(const OnnxValue& x) {
    return x.as(StoredType::F64);
}

OnnxValue remainderOf(const OnnxValue& x, const OnnxValue& y) {
    return x.apply("Mod", {y}, {{"fmod", ModelAttribute::whole(1)}});
}

OnnxValue flooredRemainderOf(const OnnxValue& x, const OnnxValue& y) {
    const OnnxValue rest = remainderOf(x, y);
    return rest.unless(rest.apply("Sign") * y.apply("Sign") < 0, rest + y);
}

OnnxValue angleOf(const OnnxValue& up, const OnnxValue& across) {
    const OnnxValue near = (up / across).apply("Atan").unless(up.equals(0), 0);
    return near.unless(across < 0, near + up.like(std::numbers::pi).unless(up < 0, -std::numbers::pi));
}

/// The others. Doubles keep the digits that putting them together would lose.
const std::map<std::string_view, std::function<OnnxValue(const OnnxValue&, const OnnxValue&)>> kComposed{
    {"%", flooredRemainderOf},
    {"fmod", remainderOf},
    {"atan2", angleOf},
    {"<", [](auto& x, auto& y) { return x < y; }},
    {">", [](auto& x, auto& y) { return x > y; }},
    {"<=", [](auto& x, auto& y) { return y.atLeast(x); }},
    {">=", [](auto& x, auto& y) { return x.atLeast(y); }},
    {"==", [](auto& x, auto& y) { return x.equals(y); }},
    {"!=", [](auto& x, auto& y) { return x.equals(y).apply("Not"); }},
    {"&&", [](auto& x, auto& y) { return isTrue(x) & isTrue(y); }},
    {"||", [](auto& x, auto& y) { return isTrue(x) | isTrue(y); }},
    {"!", [](auto& x, auto&) { return x.equals(0); }},
    {"trunc", [](auto& x, auto&) { return x.truncated(); }},
    {"isnan", [](auto& x, auto&) { return x.isNan(); }},
    {"isinf", [](auto& x, auto&) { return x.abs().equals(HUGE_VAL); }},
    {"isfinite", [](auto& x, auto&) { return x.abs() < HUGE_VAL; }},
    {"hypot", [](auto& x, auto& y) { return (wide(x).pow(2) + wide(y).pow(2)).apply("Sqrt"); }},
    {"cbrt", [](auto& x, auto&) { return wide(x.abs()).pow(1.0 / 3) * wide(x.apply("Sign")); }},
    {"exp2", [](auto& x, auto&) { return x.like(2).pow(x); }},
    {"expm1", [](auto& x, auto&) { return (wide(x).apply("Exp") - 1).unless(x.abs() < 1e-8, wide(x)); }},
    {"log2", [](auto& x, auto&) { return wide(x).apply("Log") * std::numbers::log2e; }},
    {"log10", [](auto& x, auto&) { return wide(x).apply("Log") * std::numbers::log10e; }},
    {"log1p", [](auto& x, auto&) { return (wide(x) + 1).apply("Log").unless(x.abs() < 1e-8, wide(x)); }}};

}  // namespace

OnnxValue callInOnnx(std::string_view function, const OnnxValue& x, const OnnxValue& y, const OnnxValue& z) {
    if (function == "?") {
        return z.unless(isTrue(x), y);
    }
    if (kOneOperand.contains(function)) {
        return x.apply(kOneOperand.at(function));
    }
    return kTwoOperands.contains(function) ? x.apply(kTwoOperands.at(function), {y})
                                           : kComposed.at(function)(x, y).as(StoredType::F32);
}

}  // namespace tl
