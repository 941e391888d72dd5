#include "core/base/arithmetic.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "core/base/errors.h"

namespace tl {
namespace {

/// A fault makes the result NaN, which every operator passes on.
class Calculator {
public:
    Calculator(std::string_view text, NamedNumbers names, Division division)
        : rest_(text), names_(std::move(names)), division_(division) {}

    double whole() {
        // The length also limits how deep brackets can go.
        constexpr std::size_t kLongest = 500;
        const double value = rest_.size() <= kLongest ? sum() : NAN;
        return !takes(" ") && rest_.empty() ? value : NAN;
    }

private:
    bool takes(std::string_view symbol) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
        const bool isNext = rest_.starts_with(symbol);
        rest_.remove_prefix(isNext ? symbol.size() : 0);
        return isNext;
    }

    double sum() {
        double value = product();
        for (bool adds = false; (adds = takes("+")) || takes("-");) {
            value += adds ? product() : -product();
        }
        return value;
    }

    double product() {
        for (double value = signedPower();;) {
            if (takes("*")) {
                value *= signedPower();
            } else if (takes("//")) {
                value = std::floor(value / signedPower());
            } else if (takes("/")) {
                value = quotient(value, signedPower());
            } else if (takes("%")) {
                value = std::fmod(value, signedPower());
            } else {
                return value;
            }
        }
    }

    double quotient(double dividend, double divisor) const {
        const bool isWhole = division_ == Division::Whole && dividend == std::trunc(dividend) &&
                             divisor == std::trunc(divisor);
        return isWhole ? std::trunc(dividend / divisor) : dividend / divisor;
    }

    double signedPower() {
        if (takes("-")) {
            return -signedPower();
        }
        const double base = operand();
        const double exponent = takes("^") || takes("**") ? signedPower() : 1;
        return std::isnan(base + exponent) ? NAN : std::pow(base, exponent);
    }

    double operand() {
        if (takes("(")) {
            const double value = sum();
            return takes(")") ? value : NAN;
        }
        takes("+");
        const auto isInName = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
        if (names_ && !rest_.empty() && isInName(rest_[0]) &&
            std::isdigit(static_cast<unsigned char>(rest_[0])) == 0) {
            const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, isInName));
            rest_.remove_prefix(name.size());
            return takes("(") ? call(name) : names_(name);
        }
        double value = NAN;
        rest_.remove_prefix(std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr -
                            rest_.data());
        return value;
    }

    double call(std::string_view name) {
        static const std::map<std::string_view, double (*)(double)> functions{
            {"ceil", std::ceil}, {"floor", std::floor}, {"round", std::rint},
            {"abs", std::fabs},  {"sqrt", std::sqrt},   {"log2", std::log2}};
        const bool rounds = name == "ceil" || name == "floor" || name == "round";
        const Division outer = std::exchange(division_, rounds ? Division::Exact : division_);
        double value = sum();
        division_ = outer;
        if (functions.contains(name)) {
            value = functions.at(name)(value);
        } else if (name != "min" && name != "max") {
            throw UserError(fmt::format("{} is not a known function", name));
        }
        while (!functions.contains(name) && takes(",")) {
            const double other = sum();
            value = std::isnan(other) || (other < value) == (name == "min") ? other : value;
        }
        return takes(")") ? value : NAN;
    }

    std::string_view rest_;
    NamedNumbers names_;
    Division division_;
};

}  // namespace

std::optional<double> evaluateArithmetic(std::string_view text) {
    const double value = Calculator(text, {}, Division::Exact).whole();
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

double evaluateArithmetic(std::string_view text, const NamedNumbers& names, Division division) {
    const double value = Calculator(text, names, division).whole();
    if (!std::isfinite(value)) {
        throw UserError(fmt::format("'{}' is not a formula with a finite value", text));
    }
    return value;
}

}  // namespace tl
