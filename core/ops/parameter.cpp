#include "core/ops/parameter.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/json.h"
#include "core/base/memo.h"
#include "core/base/nearest_name.h"
#include "core/base/number_text.h"

namespace tl {
namespace {

[[noreturn]] void refuse(const Parameter& parameter, std::string_view reason) {
    throw UserError(fmt::format("{} {}", parameter.key, reason));
}

void checkNumber(const Parameter& parameter, double number) {
    const Interval& limits = parameter.limits;
    if (!std::isfinite(number)) {
        refuse(parameter, fmt::format("must be finite, not {}", number));
    }
    if (parameter.isWhole && number != std::trunc(number)) {
        refuse(parameter, fmt::format("must be a whole number, not {}", number));
    }
    if (number < limits.low || number > limits.high) {
        refuse(parameter, fmt::format("must be from {} to {}, not {}", limits.low, limits.high, number));
    }
}

std::vector<double> numbersOf(const Parameter& parameter, const Value& value, std::string_view expectation) {
    std::vector<double> numbers;
    if (const auto* number = std::get_if<double>(&value)) {
        numbers = {*number};
    } else if (const auto* list = std::get_if<std::vector<double>>(&value)) {
        numbers = *list;
    }
    if (numbers.empty()) {
        const auto* word = std::get_if<std::string>(&value);
        refuse(parameter,
               fmt::format("takes {}{}", expectation, word ? fmt::format(", not '{}'", *word) : ""));
    }
    for (const double number : numbers) {
        checkNumber(parameter, number);
    }
    return numbers;
}

/// One number stands for all of them.
std::vector<double> spread(const Parameter& parameter, const Value& value, std::size_t count,
                           std::string_view expectation) {
    std::vector<double> numbers = numbersOf(parameter, value, expectation);
    if (numbers.size() != 1 && numbers.size() != count) {
        refuse(parameter, fmt::format("takes {}, not {} numbers", expectation, numbers.size()));
    }
    numbers.resize(count, numbers.front());
    return numbers;
}

Value validChoice(const Parameter& parameter, Value value) {
    if (const auto* number = std::get_if<double>(&value)) {
        value = fmt::format("{}", *number);
    }
    const auto* word = std::get_if<std::string>(&value);
    if (word == nullptr) {
        refuse(parameter, fmt::format("takes a name, such as {}", parameter.choices.front()));
    }
    if (std::ranges::count(parameter.choices, *word) == 0) {
        throw UserError(unknownName(fmt::format("value for {}:", parameter.key), *word, parameter.choices));
    }
    return value;
}

Value validRange(const Parameter& parameter, const Value& value) {
    constexpr std::string_view kExpectation = "two numbers, the lower first";
    std::vector<double> ends = numbersOf(parameter, value, kExpectation);
    if (ends.size() != 2 || ends[0] >= ends[1]) {
        refuse(parameter, fmt::format("takes {}", kExpectation));
    }
    return ends;
}

Asset validArray(const Parameter& parameter, const Value& value) {
    constexpr std::string_view kExpectation = "a list of numbers or a file";
    const auto* array = std::get_if<Asset>(&value);
    if (array == nullptr) {
        std::vector<double> numbers = numbersOf(parameter, value, kExpectation);
        return Asset::of({{std::ssize(numbers)}, numbers});
    }
    if (!array->numbers) {
        return *array;
    }
    if (array->numbers->values.empty()) {
        refuse(parameter, "is empty");
    }
    // A network's weights are too many to check again for each file of a batch.
    const std::string rule = fmt::format("checked against {} to {}, whole: {}", parameter.limits.low,
                                         parameter.limits.high, parameter.isWhole);
    array->derived->get(Digest().then(rule), [&] {
        for (const double number : array->numbers->values) {
            checkNumber(parameter, number);
        }
        return true;
    });
    return *array;
}

/// A flat list is taken as x, y, x, y.
Asset validPoints(const Parameter& parameter, const Value& value) {
    Asset array = validArray(parameter, value);
    if (!array.numbers) {
        return array;
    }
    const auto& [shape, values] = *array.numbers;
    const bool isPairs = shape.size() == 1 ? values.size() % 2 == 0 : shape.size() == 2 && shape[1] == 2;
    if (!isPairs || values.size() < 4) {
        refuse(parameter, "takes at least two pairs [x, y]");
    }
    for (std::size_t i = 2; i < values.size(); i += 2) {
        if (values[i] <= values[i - 2]) {
            refuse(parameter, fmt::format("must rise in x, but {} follows {}", values[i], values[i - 2]));
        }
    }
    return array.path.empty() ? Asset::of({{std::ssize(values) / 2, 2}, values}) : array;
}

std::string validText(const Parameter& parameter, const Value& value) {
    if (const auto* number = std::get_if<double>(&value)) {
        return fmt::format("{}", *number);
    }
    if (!std::holds_alternative<std::string>(value)) {
        refuse(parameter, "takes text");
    }
    if (!isUtf8(std::get<std::string>(value))) {
        refuse(parameter, "takes text in UTF-8");
    }
    return std::get<std::string>(value);
}

template <class Kind>
Kind requireKind(const Parameter& parameter, const Value& value, std::string_view expectation) {
    if (!std::holds_alternative<Kind>(value)) {
        refuse(parameter, fmt::format("takes {}", expectation));
    }
    return std::get<Kind>(value);
}

Item validFormulas(const Parameter& parameter, const Value& value) {
    constexpr std::string_view kExpectation = "a list of numbers or formulas";
    const auto* text = std::get_if<std::string>(&value);
    Item all{.list =
                 (text ? Item::parse(*text) : requireKind<Item>(parameter, value, kExpectation)).asList()};
    if (std::ranges::any_of(all.list, [](const Item& item) { return !item.number && item.text.empty(); })) {
        refuse(parameter, fmt::format("takes {}", kExpectation));
    }
    return all;
}

/// "hw", "h, w" and "h w" all become "h,w".
std::string validAxes(const Parameter& parameter, const Value& value) {
    const auto* numbers = std::get_if<std::vector<double>>(&value);
    const std::string text =
        numbers ? fmt::format("{}", fmt::join(*numbers, ",")) : validText(parameter, value);
    std::vector<std::string> axes;
    for (std::string_view rest = text; !rest.empty();) {
        const bool isLetter = Layout::isValid(rest.substr(0, 1));
        const std::string_view word = rest.substr(0, isLetter ? 1 : rest.find_first_of(", "));
        if (!isLetter && !word.empty() && !numberFrom<int>(word)) {
            refuse(parameter, fmt::format("takes the letters n, c, h and w, or numbers, not '{}'", word));
        }
        if (!word.empty()) {
            axes.emplace_back(word);
        }
        rest.remove_prefix(std::max<std::size_t>(1, word.size()));
    }
    if (axes.empty()) {
        refuse(parameter, "takes a letter or a number for each axis");
    }
    return fmt::format("{}", fmt::join(axes, ","));
}

}  // namespace

Asset Asset::of(NumberArray numbers) {
    const Digest digest =
        Digest().then(std::as_bytes(std::span(numbers.shape))).then(std::as_bytes(std::span(numbers.values)));
    return {.numbers = std::make_shared<const NumberArray>(std::move(numbers)),
            .digest = digest,
            .derived = std::make_shared<Memo>()};
}

bool Parameter::takesFile() const {
    return kind == ParameterKind::Matrix || kind == ParameterKind::ArrayFile ||
           kind == ParameterKind::Points || kind == ParameterKind::SourceFile ||
           kind == ParameterKind::TensorFile || kind == ParameterKind::ModelFile ||
           kind == ParameterKind::TextFile;
}

Value Parameter::validated(Value value) const {
    if (const auto* number = std::get_if<double>(&value); number != nullptr && yieldsToDeclared) {
        checkNumber(*this, *number);
        return value;
    }
    switch (kind) {
    case ParameterKind::Flag:
        if (!std::holds_alternative<bool>(value)) {
            refuse(*this, "takes true or false");
        }
        break;
    case ParameterKind::Number: return spread(*this, value, 1, "one number").front();
    case ParameterKind::Choice: return validChoice(*this, value);
    case ParameterKind::Pair: return spread(*this, value, 2, "one number or [y, x]");
    case ParameterKind::Sides:
        if (!choices.empty() && std::holds_alternative<std::string>(value)) {
            return validChoice(*this, value);
        }
        return spread(*this, value, 4, "one number or [top, left, bottom, right]");
    case ParameterKind::Range: return validRange(*this, value);
    case ParameterKind::PerChannel: return numbersOf(*this, value, "one number, or one for each channel");
    case ParameterKind::Text: return validText(*this, value);
    case ParameterKind::Axis:
    case ParameterKind::Axes: return validAxes(*this, value);
    case ParameterKind::Lengths:
        return value == Value(std::vector<double>()) ? value : numbersOf(*this, value, "a list of lengths");
    case ParameterKind::SourceFile:
    case ParameterKind::TensorFile:
    case ParameterKind::ModelFile:
    case ParameterKind::TextFile:
        if (const auto* file = std::get_if<Asset>(&value); file == nullptr || file->path.empty()) {
            refuse(*this, "takes the name of a file");
        }
        break;
    case ParameterKind::Matrix:
    case ParameterKind::ArrayFile: return validArray(*this, value);
    case ParameterKind::Points: return validPoints(*this, value);
    case ParameterKind::Formulas: return validFormulas(*this, value);
    case ParameterKind::Named:
        return requireKind<NamedItems>(*this, value, R"(names with values, such as {"SIZE": 8})");
    case ParameterKind::Folders: return requireKind<Folders>(*this, value, "a list of folders");
    }
    return value;
}

std::vector<std::string_view> typeChoices() {
    std::vector<std::string_view> names(kAllDTypes.size());
    std::ranges::transform(kAllDTypes, names.begin(), [](DType type) { return nameOf(type); });
    return names;
}

Value typeValue(DType type) {
    return std::string(nameOf(type));
}

Value pairValue(std::int64_t y, std::int64_t x) {
    return std::vector{static_cast<double>(y), static_cast<double>(x)};
}

}  // namespace tl
