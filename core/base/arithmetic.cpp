#include "core/base/arithmetic.h"

#include <charconv>
#include <cmath>

namespace tl {
namespace {

/// A fault makes the result NaN, which every operator passes on.
class Calculator {
public:
    explicit Calculator(std::string_view text) : rest_(text) {}

    bool isAtEnd() { return !takes(" ") && rest_.empty(); }

    double sum() {
        double value = product();
        for (bool adds = false; (adds = takes("+")) || takes("-");) {
            value += adds ? product() : -product();
        }
        return value;
    }

private:
    bool takes(std::string_view symbol) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
        const bool isNext = rest_.starts_with(symbol);
        rest_.remove_prefix(isNext ? symbol.size() : 0);
        return isNext;
    }

    double product() {
        double value = signedPower();
        for (bool multiplies = false; (multiplies = takes("*")) || takes("/");) {
            value = multiplies ? value * signedPower() : value / signedPower();
        }
        return value;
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
        double value = NAN;
        rest_.remove_prefix(std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr -
                            rest_.data());
        return value;
    }

    std::string_view rest_;
};

}  // namespace

std::optional<double> evaluateArithmetic(std::string_view text) {
    // The length also limits how deep brackets can go.
    constexpr std::size_t kLongest = 500;
    if (text.size() > kLongest) {
        return std::nullopt;
    }
    Calculator calculator(text);
    const double value = calculator.sum();
    return calculator.isAtEnd() && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace tl
