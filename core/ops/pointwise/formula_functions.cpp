#include "core/ops/pointwise/formula_functions.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tl {
namespace {

using Course = FormulaFunction::Course;

double truth(bool holds) {
    return holds ? 1 : 0;
}

double flooredRemainder(double x, double y) {
    const double rest = std::fmod(x, y);
    if (rest == 0) {
        return std::copysign(rest, y);
    }
    return (rest < 0) != (y < 0) ? rest + y : rest;
}

// The units in the last place are those of the OpenCL specification's full profile.
const std::vector<FormulaFunction> kFunctions{
    {"+", 2, "{0} + {1}", [](double x, double y, double) { return x + y; }},
    {"-", 2, "{0} - {1}", [](double x, double y, double) { return x - y; }},
    {"*", 2, "{0} * {1}", [](double x, double y, double) { return x * y; }},
    {"/", 2, "{0} / {1}", [](double x, double y, double) { return x / y; }},
    {"%", 2, "floored_remainder({0}, {1})", [](double x, double y, double) { return flooredRemainder(x, y); },
     0, Course::Remainder},
    {"negate", 1, "-{0}", [](double x, double, double) { return -x; }},
    {"<", 2, "truth({0} < {1})", [](double x, double y, double) { return truth(x < y); }},
    {"<=", 2, "truth({0} <= {1})", [](double x, double y, double) { return truth(x <= y); }},
    {">", 2, "truth({0} > {1})", [](double x, double y, double) { return truth(x > y); }},
    {">=", 2, "truth({0} >= {1})", [](double x, double y, double) { return truth(x >= y); }},
    {"==", 2, "truth({0} == {1})", [](double x, double y, double) { return truth(x == y); }},
    {"!=", 2, "truth({0} != {1})", [](double x, double y, double) { return truth(x != y); }},
    {"&&", 2, "truth(({0} != 0.0f) & ({1} != 0.0f))",
     [](double x, double y, double) { return truth(x != 0 && y != 0); }},
    {"||", 2, "truth(({0} != 0.0f) | ({1} != 0.0f))",
     [](double x, double y, double) { return truth(x != 0 || y != 0); }},
    {"!", 1, "truth({0} == 0.0f)", [](double x, double, double) { return truth(x == 0); }},
    {"?", 3, "{0} != 0.0f ? {1} : {2}", [](double x, double y, double z) { return x != 0 ? y : z; }},
    {"abs", 1, "fabs({0})", [](double x, double, double) { return std::abs(x); }},
    {"sign", 1, "sign_of({0})",
     [](double x, double, double) { return x == 0 || std::isnan(x) ? std::abs(x) : std::copysign(1.0, x); }},
    {"min", 2, "smaller_of({0}, {1})",
     [](double x, double y, double) { return x < y || std::isnan(x) ? x : y; }},
    {"max", 2, "larger_of({0}, {1})",
     [](double x, double y, double) { return x > y || std::isnan(x) ? x : y; }},
    {"floor", 1, "floor({0})", [](double x, double, double) { return std::floor(x); }},
    {"ceil", 1, "ceil({0})", [](double x, double, double) { return std::ceil(x); }},
    {"trunc", 1, "trunc({0})", [](double x, double, double) { return std::trunc(x); }},
    {"sqrt", 1, "sqrt({0})", [](double x, double, double) { return std::sqrt(x); }},
    {"round", 1, "rint({0})", [](double x, double, double) { return std::rint(x); }},
    {"fmod", 2, "LIBRARY(fmod)({0}, {1})", [](double x, double y, double) { return std::fmod(x, y); }, 0,
     Course::Remainder},
    {"isnan", 1, "truth({0} != {0})", [](double x, double, double) { return truth(std::isnan(x)); }},
    {"isinf", 1, "truth(fabs({0}) == INFINITY)",
     [](double x, double, double) { return truth(std::isinf(x)); }},
    {"isfinite", 1, "truth(is_finite({0}))",
     [](double x, double, double) { return truth(std::isfinite(x)); }},
    {"pow", 2, "LIBRARY(pow)({0}, {1})", [](double x, double y, double) { return std::pow(x, y); }, 16},
    {"atan2", 2, "LIBRARY(atan2)({0}, {1})", [](double x, double y, double) { return std::atan2(x, y); }, 6},
    {"hypot", 2, "LIBRARY(hypot)({0}, {1})", [](double x, double y, double) { return std::hypot(x, y); }, 4},
    {"cbrt", 1, "LIBRARY(cbrt)({0})", [](double x, double, double) { return std::cbrt(x); }, 2},
    {"exp", 1, "LIBRARY(exp)({0})", [](double x, double, double) { return std::exp(x); }, 3},
    {"exp2", 1, "LIBRARY(exp2)({0})", [](double x, double, double) { return std::exp2(x); }, 3},
    {"expm1", 1, "LIBRARY(expm1)({0})", [](double x, double, double) { return std::expm1(x); }, 3},
    {"log", 1, "LIBRARY(log)({0})", [](double x, double, double) { return std::log(x); }, 3},
    {"log2", 1, "LIBRARY(log2)({0})", [](double x, double, double) { return std::log2(x); }, 3},
    {"log10", 1, "LIBRARY(log10)({0})", [](double x, double, double) { return std::log10(x); }, 3},
    {"log1p", 1, "LIBRARY(log1p)({0})", [](double x, double, double) { return std::log1p(x); }, 2},
    {"sin", 1, "sin_of({0})", [](double x, double, double) { return std::sin(x); }, 4, Course::Wave},
    {"cos", 1, "cos_of({0})", [](double x, double, double) { return std::cos(x); }, 4, Course::Wave},
    {"tan", 1, "tan_of({0})", [](double x, double, double) { return std::tan(x); }, 5, Course::Tangent},
    {"asin", 1, "LIBRARY(asin)({0})", [](double x, double, double) { return std::asin(x); }, 4},
    {"acos", 1, "LIBRARY(acos)({0})", [](double x, double, double) { return std::acos(x); }, 4},
    {"atan", 1, "LIBRARY(atan)({0})", [](double x, double, double) { return std::atan(x); }, 5},
    {"sinh", 1, "LIBRARY(sinh)({0})", [](double x, double, double) { return std::sinh(x); }, 4},
    {"cosh", 1, "LIBRARY(cosh)({0})", [](double x, double, double) { return std::cosh(x); }, 4},
    {"tanh", 1, "LIBRARY(tanh)({0})", [](double x, double, double) { return std::tanh(x); }, 5},
    {"erf", 1, "erf_of({0})", [](double x, double, double) { return std::erf(x); }, 16},
};

}  // namespace

std::span<const FormulaFunction> formulaFunctions() {
    return kFunctions;
}

const FormulaFunction* findFormulaFunction(std::string_view name) {
    const auto found = std::ranges::find(kFunctions, name, &FormulaFunction::name);
    return found != kFunctions.end() ? &*found : nullptr;
}

}  // namespace tl
