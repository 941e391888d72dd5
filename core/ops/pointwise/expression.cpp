#include "core/ops/pointwise/expression.h"

#include <algorithm>
#include <cmath>

#include "core/ops/common/rounding_error.h"

namespace tl {
namespace {

/// The values that a term may have: interval arithmetic, with NaN beside the interval.
struct Bounds {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    bool mayBeNan = false;

    static Bounds anything() { return {-HUGE_VAL, HUGE_VAL, true}; }

    void add(double value) {
        mayBeNan = mayBeNan || std::isnan(value);
        low = std::isnan(value) || low < value ? low : value;
        high = std::isnan(value) || high > value ? high : value;
    }
    double width() const { return low < high ? high - low : 0; }
};

/// The values of one argument at which a steady function has its extremes.
std::vector<double> samplesOf(const Bounds& own, const Bounds& other) {
    std::vector<double> samples;
    if (own.mayBeNan) {
        samples.push_back(NAN);
    }
    if (own.low <= own.high) {
        samples.push_back(own.low);
    }
    for (const double value : {own.high, 0.0, -0.0, other.low, other.high}) {
        if (own.width() > 0 && value >= own.low && value <= own.high) {
            samples.push_back(value);
        }
    }
    return samples;
}

/// Adds what a function that is not steady can reach between its samples.
void addTurns(Bounds& result, const FormulaFunction& function, const Bounds& x, const Bounds& y) {
    using Course = FormulaFunction::Course;
    if (function.course == Course::Wave && x.width() > 0) {
        result.add(std::max(-1.0, result.low - x.width()));
        result.add(std::min(1.0, result.high + x.width()));
    } else if (function.course == Course::Tangent && x.width() > 0 &&
               (x.width() > 1 || std::cos(x.low) * std::cos(x.high) <= 0)) {
        result = Bounds::anything();
    } else if (function.course == Course::Remainder && x.width() + y.width() > 0) {
        const auto [least, most] =
            std::minmax({x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high});
        if (std::ceil(least) <= most || y.low * y.high <= 0) {
            const double divisor = std::max(-y.low, y.high);
            result.add(-divisor);
            result.add(divisor);
        }
    }
}

Bounds boundsOf(const Term& call, const std::vector<Bounds>& earlier) {
    const FormulaFunction& function = *call.function;
    const auto argument = [&](int i) {
        return i < function.arity ? earlier[call.arguments.at(i)] : Bounds{0, 0};
    };
    Bounds result;
    for (const double x : samplesOf(argument(0), argument(1))) {
        for (const double y : samplesOf(argument(1), argument(0))) {
            for (const double z : samplesOf(argument(2), {})) {
                const double exact = function.evaluate(x, y, z);
                const bool isRounded = function.ulps > 0 || static_cast<float>(exact) != exact;
                const double ulp = 2 * kRoundoff * std::abs(exact) + kSmallestFloat;
                const double slack = isRounded && std::isfinite(exact) ? std::max(1, function.ulps) * ulp : 0;
                result.add(static_cast<float>(slack > 0 ? exact - slack : exact));
                result.add(static_cast<float>(slack > 0 ? exact + slack : exact));
            }
        }
    }
    addTurns(result, function, argument(0), argument(1));
    return result;
}

}  // namespace

float Expression::evaluate(const Leaves& leaves) const {
    std::vector<float> values(terms.size());
    for (std::size_t i = 0; i < terms.size(); ++i) {
        const Term& term = terms[i];
        if (term.kind == Term::Kind::Call) {
            const auto [x, y, z] = term.arguments;
            values[i] = static_cast<float>(term.function->evaluate(values[x], values[y], values[z]));
        } else {
            values[i] = term.kind == Term::Kind::Number ? term.number : leaves(term);
        }
    }
    return values.back();
}

double Expression::uncertainty(const Leaves& leaves) const {
    std::vector<Bounds> bounds(terms.size());
    for (std::size_t i = 0; i < terms.size(); ++i) {
        if (terms[i].kind == Term::Kind::Call) {
            bounds[i] = boundsOf(terms[i], bounds);
        } else {
            bounds[i].add(terms[i].kind == Term::Kind::Number ? terms[i].number : leaves(terms[i]));
        }
    }
    const Bounds& result = bounds.back();
    if (result.mayBeNan && result.low <= result.high) {
        return HUGE_VAL;
    }
    const double value = evaluate(leaves);
    return result.width() > 0 ? std::fmax(value - result.low, result.high - value) : 0;
}

bool Expression::isExact() const {
    return std::ranges::none_of(terms,
                                [](const Term& term) { return term.function && term.function->ulps > 0; });
}

}  // namespace tl
