// A recursive-descent parser. From the loosest binding to the tightest:
//
//     ?:    ||    &&    < <= > >= == !=    + -    * / %    unary - + !    **
//
// As in Python, comparisons chain, and ** groups to the right and binds tighter than a sign before it.
#include "core/ops/pointwise/formula_parser.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numbers>
#include <utility>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/base/nearest_name.h"
#include "core/base/number_text.h"

namespace tl {
namespace {

/// A term's place in its expression.
using TermId = std::size_t;

/// A function that is written in terms of others. Its arguments are a, b and c.
struct Shorthand {
    std::string_view name;
    std::size_t arity;
    std::string_view meaning;
};

constexpr std::array<Shorthand, 19> kShorthands{{
    {"clamp", 3, "min(max(a, b), c)"},
    {"clip", 3, "min(max(a, b), c)"},
    {"mix", 3, "a * (1 - c) + b * c"},
    {"lerp", 3, "a * (1 - c) + b * c"},
    {"where", 3, "a ? b : c"},
    {"step", 2, "b >= a"},
    {"smoothstep", 3, "clamp((c - a) / (b - a), 0, 1) ** 2 * (3 - 2 * clamp((c - a) / (b - a), 0, 1))"},
    {"fract", 1, "a - floor(a)"},
    {"mod", 2, "a % b"},
    {"sigmoid", 1, "1 / (1 + exp(-a))"},
    {"relu", 1, "max(a, 0)"},
    {"rsqrt", 1, "1 / sqrt(a)"},
    {"radians", 1, "a * (pi / 180)"},
    {"degrees", 1, "a * (180 / pi)"},
    {"fabs", 1, "abs(a)"},
    {"rint", 1, "round(a)"},
    {"ln", 1, "log(a)"},
    {"minimum", 2, "min(a, b)"},
    {"maximum", 2, "max(a, b)"},
}};

constexpr std::array<std::pair<std::string_view, float>, 4> kNamedNumbers{
    {{"pi", std::numbers::pi_v<float>}, {"e", std::numbers::e_v<float>}, {"inf", INFINITY}, {"nan", NAN}}};

bool isWordLetter(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
}

std::vector<std::string_view> functionNames() {
    std::vector<std::string_view> names;
    for (const FormulaFunction& function : formulaFunctions()) {
        if (isWordLetter(function.name.front()) && function.name != "negate") {
            names.push_back(function.name);
        }
    }
    std::ranges::transform(kShorthands, std::back_inserter(names), &Shorthand::name);
    return names;
}

// The grammar is recursive, and `Nesting` limits its depth.
// NOLINTBEGIN(misc-no-recursion)
class Parser {
public:
    /// Adds to `terms`. In a shorthand's meaning, `bound` has the terms that a, b and c stand for.
    Parser(std::string_view text, std::vector<Term>& terms, std::vector<TermId> bound = {})
        : text_(text), terms_(&terms), bound_(std::move(bound)) {}

    TermId conditional() {
        const Nesting nesting(*this);
        const TermId condition = binary(0);
        if (!take({"?"})) {
            return condition;
        }
        const TermId ifTrue = conditional();
        expect(":");
        return call("?", {condition, ifTrue, conditional()});
    }

    /// Takes the semicolon after an expression, and says whether another follows.
    bool continues() {
        const bool hasSemicolon = take({";"}).has_value();
        if (!hasSemicolon && !isAtEnd()) {
            failUnexpected("an operator");
        }
        return !isAtEnd();
    }

    [[noreturn]] void fail(std::string_view fault) const { throw UserError(faultAtColumn(column(), fault)); }

private:
    class Nesting {
    public:
        explicit Nesting(Parser& parser) : depth_(&parser.depth_) {
            if (*depth_ > kDeepestFormula) {
                parser.fail(fmt::format("it is nested deeper than the limit of {}", kDeepestFormula));
            }
            ++*depth_;
        }
        Nesting(const Nesting&) = delete;
        Nesting& operator=(const Nesting&) = delete;
        ~Nesting() { --*depth_; }

    private:
        int* depth_;
    };

    TermId binary(std::size_t level) {
        static const std::vector<std::vector<std::string_view>> kLevels{
            {"||"}, {"&&"}, {"<=", ">=", "==", "!=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}};
        constexpr std::size_t kComparisons = 2;
        if (level == kLevels.size()) {
            return unary();
        }
        TermId result = binary(level + 1);
        std::optional<TermId> compared;
        while (const std::optional<std::string_view> sign = take(kLevels[level])) {
            const TermId right = binary(level + 1);
            result = compared ? call("&&", {result, call(*sign, {*compared, right})})
                              : call(*sign, {result, right});
            compared = level == kComparisons ? std::optional(right) : std::nullopt;
        }
        return result;
    }

    TermId unary() {
        if (const std::optional<std::string_view> sign = take({"-", "+", "!"})) {
            const Nesting nesting(*this);
            const TermId operand = unary();
            return *sign == "+" ? operand : call(*sign == "-" ? "negate" : "!", {operand});
        }
        const TermId base = primary();
        if (!take({"**"})) {
            return base;
        }
        const Nesting nesting(*this);
        return power(base, unary());
    }

    /// The usual exponents need no logarithm, and come out exact wherever the result fits.
    TermId power(TermId base, TermId exponent) {
        const Term known = (*terms_)[exponent];
        const float whole = known.kind == Term::Kind::Number ? known.number : NAN;
        if (whole == 0.5F) {
            return call("sqrt", {base});
        }
        if (whole == -1) {
            return call("/", {add({.number = 1}), base});
        }
        if (whole != 1 && whole != 2 && whole != 3 && whole != 4) {
            return call("pow", {base, exponent});
        }
        const TermId square = whole == 1 ? base : call("*", {base, base});
        return whole <= 2 ? square : call("*", {square, whole == 3 ? base : square});
    }

    TermId primary() {
        if (take({"("})) {
            const TermId inside = conditional();
            expect(")");
            return inside;
        }
        if (!isAtEnd() && (std::isdigit(next()) != 0 || next() == '.')) {
            return number();
        }
        const std::size_t start = place_;
        const std::string_view name = word();
        if (name.empty()) {
            failUnexpected("a value");
        }
        return take({"("}) ? functionCall(name, start) : namedValue(name, start);
    }

    TermId number() {
        double value = 0;
        const auto [end, error] = std::from_chars(&text_[place_], text_.data() + text_.size(), value);
        if (error == std::errc::invalid_argument) {
            failUnexpected("a value");
        }
        const auto rounded = static_cast<float>(value);
        if (error != std::errc() || std::isinf(rounded) || (rounded == 0 && value != 0)) {
            fail("this number does not fit in f32");
        }
        place_ = end - text_.data();
        return add({.number = rounded});
    }

    TermId namedValue(std::string_view name, std::size_t start) {
        if (const auto* input = std::ranges::find(kFormulaInputs, name); input != kFormulaInputs.end()) {
            const auto index = static_cast<std::size_t>(input - kFormulaInputs.begin());
            return !bound_.empty() ? bound_.at(index)
                                   : add({.kind = Term::Kind::Input,
                                          .input = index,
                                          .channel = subscript(),
                                          .column = static_cast<int>(start) + 1});
        }
        if (const auto* variable = std::ranges::find(kVariableNames, name);
            variable != kVariableNames.end()) {
            return add({.kind = Term::Kind::Variable,
                        .variable = static_cast<Variable>(variable - kVariableNames.begin())});
        }
        std::vector<std::string_view> known(kFormulaInputs.begin(), kFormulaInputs.end());
        known.insert(known.end(), kVariableNames.begin(), kVariableNames.end());
        for (const auto& [constant, value] : kNamedNumbers) {
            if (constant == name) {
                return add({.number = value});
            }
            known.push_back(constant);
        }
        place_ = start;
        fail(std::ranges::count(functionNames(), name) > 0
                 ? fmt::format("{0} is a function, as in {0}(a)", name)
                 : unknownName("name", name, known));
    }

    std::optional<int> subscript() {
        if (!take({"["})) {
            return std::nullopt;
        }
        const int sign = take({"-"}) ? -1 : 1;
        const std::size_t start = place_;
        const std::optional<int> channel = numberFrom<int>(word());
        if (!channel) {
            place_ = start;
            failUnexpected("a channel's number");
        }
        expect("]");
        return sign * *channel;
    }

    TermId functionCall(std::string_view name, std::size_t start) {
        const auto failAtName = [&](std::string_view fault) {
            place_ = start;
            fail(fault);
        };
        if (const std::vector<std::string_view> known = functionNames();
            std::ranges::count(known, name) == 0) {
            failAtName(unknownName("function", name, known));
        }
        std::vector<TermId> arguments{conditional()};
        while (take({","})) {
            arguments.push_back(conditional());
        }
        expect(")");
        while ((name == "min" || name == "max") && arguments.size() > 2) {
            arguments[1] = call(name, {arguments[0], arguments[1]});
            arguments.erase(arguments.begin());
        }
        const auto* shorthand = std::ranges::find(kShorthands, name, &Shorthand::name);
        const bool isShorthand = shorthand != kShorthands.end();
        if (const std::size_t arity = isShorthand ? shorthand->arity : findFormulaFunction(name)->arity;
            arguments.size() != arity) {
            failAtName(fmt::format("{} takes {} value{}, not {}", name, arity, arity == 1 ? "" : "s",
                                   arguments.size()));
        }
        if (isShorthand) {
            return Parser(shorthand->meaning, *terms_, arguments).conditional();
        }
        return name == "pow" ? power(arguments[0], arguments[1]) : call(name, arguments);
    }

    /// A call on numbers alone becomes its result, which is then the same on every device.
    TermId call(std::string_view name, const std::vector<TermId>& arguments) {
        Term term{.kind = Term::Kind::Call, .function = findFormulaFunction(name)};
        std::ranges::copy(arguments, term.arguments.begin());
        if (std::ranges::any_of(arguments,
                                [this](TermId id) { return (*terms_)[id].kind != Term::Kind::Number; })) {
            return add(term);
        }
        const auto value = [&](std::size_t i) { return (*terms_)[term.arguments.at(i)].number; };
        return add({.number = static_cast<float>(term.function->evaluate(value(0), value(1), value(2)))});
    }

    TermId add(const Term& term) {
        terms_->push_back(term);
        return terms_->size() - 1;
    }

    /// Also moves past spaces.
    bool isAtEnd() {
        while (place_ < text_.size() && std::isspace(next()) != 0) {
            ++place_;
        }
        return place_ == text_.size();
    }
    unsigned char next() const { return text_[place_]; }
    /// Every letter before a fault is ASCII, so bytes are columns.
    int column() const { return static_cast<int>(place_) + 1; }

    std::string_view word() {
        isAtEnd();
        const std::size_t start = place_;
        while (place_ < text_.size() && isWordLetter(next())) {
            ++place_;
        }
        return text_.substr(start, place_ - start);
    }

    /// Moves past the first of `signs` that comes next.
    std::optional<std::string_view> take(const std::vector<std::string_view>& signs) {
        isAtEnd();
        const auto found =
            std::ranges::find_if(signs, [this](auto sign) { return text_.substr(place_).starts_with(sign); });
        if (found == signs.end()) {
            return std::nullopt;
        }
        place_ += found->size();
        return *found;
    }

    void expect(std::string_view sign) {
        if (!take({sign})) {
            failUnexpected(fmt::format("'{}'", sign));
        }
    }

    [[noreturn]] void failUnexpected(std::string_view expected) {
        if (isAtEnd()) {
            fail(fmt::format("{} is missing at the end", expected));
        }
        constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kSlips{
            {{"^", "**"}, {"=", "=="}, {"&", "&&"}, {"|", "||"}, {"and", "&&"}, {"or", "||"}, {"if", "?:"}}};
        const std::size_t start = place_;
        const std::string_view found = isWordLetter(next()) ? word() : text_.substr(place_, 1);
        place_ = start;
        if (std::isprint(next()) == 0) {
            fail("a formula takes only ASCII letters, digits and signs");
        }
        const auto* slip = std::ranges::find(kSlips, found, [](const auto& each) { return each.first; });
        fail(fmt::format("{} belongs here, not '{}'{}", expected, found.substr(0, 40),
                         slip != kSlips.end() ? fmt::format("; did you mean {}?", slip->second) : ""));
    }

    std::string_view text_;
    std::vector<Term>* terms_;
    std::vector<TermId> bound_;
    std::size_t place_ = 0;
    int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<Expression> parseFormula(std::string_view text) {
    if (text.size() > kLongestFormula) {
        throw UserError(
            fmt::format("the expression has {} characters; the limit is {}", text.size(), kLongestFormula));
    }
    std::vector<Expression> expressions;
    std::vector<Term> terms;
    Parser parser(text, terms);
    for (bool hasMore = true; hasMore; hasMore = parser.continues()) {
        if (expressions.size() == kMostFormulaChannels) {
            parser.fail(fmt::format("there are more expressions than the limit of {}", kMostFormulaChannels));
        }
        // Whatever comes after the result has no part in it.
        terms.resize(parser.conditional() + 1);
        expressions.push_back({std::exchange(terms, {})});
    }
    return expressions;
}

std::string faultAtColumn(int column, std::string_view fault) {
    return fmt::format("column {} of the expression: {}", column, fault);
}

}  // namespace tl
