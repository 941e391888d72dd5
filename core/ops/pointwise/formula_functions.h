#pragma once

#include <span>
#include <string_view>

namespace tl {

/// An operator or function that a formula's kernel computes directly.
struct FormulaFunction {
    /// What it does between two nearby arguments, for bounding its error.
    enum class Course {
        /// It stays between its values at their ends, at 0, and where two arguments are equal.
        Steady,
        /// It jumps at each multiple of the second argument.
        Remainder,
        /// Its slope is at most 1.
        Wave,
        Tangent,
    };

    /// An operator goes by its sign, with "negate" for the unary minus and "?" for the conditional.
    std::string_view name;
    int arity = 1;
    /// OpenCL C on float8 values, with {0}, {1} and {2} for the arguments.
    std::string_view code;
    /// The true result, before it is rounded to f32.
    double (*evaluate)(double, double, double) = nullptr;
    /// How many units in the last place OpenCL lets a device be off; 0 where every device gives the same
    /// bits.
    int ulps = 0;
    Course course = Course::Steady;
};

std::span<const FormulaFunction> formulaFunctions();
/// Null for an unknown name.
const FormulaFunction* findFormulaFunction(std::string_view name);

}  // namespace tl
