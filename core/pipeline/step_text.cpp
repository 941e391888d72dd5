#include "core/pipeline/step_text.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/base/errors.h"
#include "core/base/number_text.h"
#include "core/base/settings_text.h"
#include "core/pipeline/value_json.h"
#include "core/pipeline/view_json.h"
#include "core/pipeline/wiring.h"

namespace tl {
namespace {

std::optional<Json> numberList(std::string_view text) {
    Json list = Json::array();
    for (const auto part : std::views::split(text, ',')) {
        const std::optional<double> number = numberFrom<double>({part.begin(), part.end()});
        if (!number) {
            return std::nullopt;
        }
        list.push_back(*number);
    }
    return list.empty() ? std::nullopt : std::optional(list.size() == 1 ? list.front() : list);
}

Json valueOf(std::string_view text) {
    // A path may begin with {name}, but never with a brace and a quote.
    const bool isObject =
        text.starts_with('{') && text.find_first_of("\"}") == text.find_first_not_of(' ', 1);
    if (isObject || text.starts_with('[') || text.starts_with('"') || text == "true" || text == "false") {
        return parseJson(text);
    }
    return numberList(text).value_or(Json(text));
}

Json objectOf(std::span<const std::string> words) {
    Json object = Json::object();
    for (const auto& [key, value] : parseSettings(words)) {
        object[key] = valueOf(value);
    }
    return object;
}

/// Where the next "key=" word starts, or the text's end. An "==" is no such sign.
std::size_t nextSetting(std::string_view text, std::size_t from) {
    for (std::size_t space = text.find(' ', from); space != std::string::npos;
         space = text.find(' ', space + 1)) {
        const std::string_view rest = text.substr(space + 1);
        const std::size_t equals = rest.find('=');
        if (equals != std::string::npos && isPlain(rest.substr(0, equals), "_") &&
            !rest.substr(equals).starts_with("==")) {
            return space;
        }
    }
    return text.size();
}

std::string_view withoutSingleQuotes(std::string_view text) {
    return text.size() >= 2 && text.front() == '\'' && text.back() == '\'' ? text.substr(1, text.size() - 2)
                                                                           : text;
}

/// Takes the values of text parameters out of `text`, unless they are in double quotes. Such a value may have
/// spaces: it stands in single quotes, or runs up to the next setting.
Json takeTexts(std::string& text, const Operation& operation) {
    Json texts = Json::object();
    for (const Parameter* parameter : operation.parameters) {
        const std::string lead = fmt::format(" {}=", parameter->key);
        const std::size_t start = text.find(lead);
        const std::size_t first = start + lead.size();
        if (parameter->kind != ParameterKind::Text || start == std::string::npos || text[first] == '"') {
            continue;
        }
        const std::size_t closing = text[first] == '\'' ? text.find('\'', first + 1) : std::string::npos;
        const std::size_t end = closing != std::string::npos ? closing + 1 : nextSetting(text, first);
        std::string value = text.substr(first, end - first);
        value.erase(value.find_last_not_of(' ') + 1);
        texts[parameter->key] = withoutSingleQuotes(value);
        text.erase(start, end - start);
    }
    return texts;
}

/// The shortest form that `valueOf` reads back.
std::string textOf(const Json& json) {
    std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
    const bool isList = json.is_array() && json.size() > 1 && std::ranges::all_of(json, &Json::is_number);
    if (isList || (json.is_string() && isPlain(json.get<std::string>(), "_-./#") &&
                   valueOf(json.get<std::string>()) == json)) {
        return text.substr(1, text.size() - 2);
    }
    return text;
}

}  // namespace

bool isPlain(std::string_view text, std::string_view punctuation) {
    return !text.empty() && std::ranges::all_of(text, [=](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               punctuation.find(letter) != std::string::npos;
    });
}

Step parseStep(std::string_view text) {
    const std::vector<std::string> words = splitWords(text);
    if (words.empty()) {
        throw UserError("a step starts with the name of an operation");
    }
    const Operation& operation = findOperation(words.front());
    try {
        std::string rest(text);
        const Json texts = takeTexts(rest, operation);
        const std::vector<std::string> settings = splitWords(rest);
        Json object = objectOf(std::span(settings).subspan(1));
        for (const auto& [key, value] : texts.items()) {
            if (object.contains(key)) {
                throw UserError(key + " is given twice");
            }
            object[key] = value;
        }
        return stepFromJson(operation, object, {});
    } catch (const UserError& error) {
        throw UserError(fmt::format("{}: {}", operation.name, error.what()));
    }
}

void applySetting(std::string_view text, std::vector<Step>& steps) {
    const std::size_t equals = text.find('=');
    const std::size_t lastDot = text.rfind('.', equals);
    const bool namesEntry =
        std::ranges::any_of(std::array{".defines", ".arguments", ".search"},
                            [&](const char* key) { return text.substr(0, lastDot).ends_with(key); });
    const std::size_t dot = namesEntry ? text.rfind('.', lastDot - 1) : lastDot;
    if (equals == std::string::npos || dot == std::string::npos) {
        throw UserError(fmt::format("'{}' is not STEP.KEY=VALUE, such as 2.sigma=1.5", text));
    }
    const int number = findNode(steps, text.substr(0, dot));
    if (number == 0) {
        throw UserError(
            fmt::format("{}: the input has no keys; its options are flags, such as --layout", text));
    }
    Step& step = steps[number - 1];
    try {
        const std::string key(text.substr(dot + 1, (namesEntry ? lastDot : equals) - dot - 1));
        Json value = valueOf(withoutSingleQuotes(text.substr(equals + 1)));
        if (namesEntry) {
            Json entries = step.values().contains(key) ? valueToJson(step.values().at(key)) : Json::object();
            entries[std::string(text.substr(lastDot + 1, equals - lastDot - 1))] = value;
            value = entries;
        }
        step = withSettings(step, Json{{key, value}}, {});
    } catch (const UserError& error) {
        throw UserError(fmt::format("step {} ({}): {}", number, step.operation().name, error.what()));
    }
}

std::string formatStep(const Step& step) {
    std::string text(step.operation().name);
    if (!step.name().empty()) {
        text += " name=" + textOf(step.name());
    }
    if (!step.from().empty()) {
        const std::string names = fmt::format("{}", fmt::join(step.from(), ","));
        text += " from=" + (isPlain(names, "_,") && valueOf(names) == names
                                ? names
                                : Json(names).dump(-1, ' ', false, Json::error_handler_t::replace));
    }
    for (const Parameter* parameter : step.operation().parameters) {
        if (const auto found = step.values().find(parameter->key); found != step.values().end()) {
            text += fmt::format(" {}={}", parameter->key, formatValue(found->second));
        }
    }
    for (const auto& [key, value] : step.values()) {
        if (&step.operation().parameter(key) == step.operation().declaredParameter) {
            text += fmt::format(" {}={}", key, formatValue(value));
        }
    }
    return step.isEnabled() ? text : text + " enabled=false";
}

std::string formatValue(const Value& value) {
    return textOf(valueToJson(value));
}

ViewSettings parseView(std::string_view text, const ViewSettings& base) {
    return viewFromJson(objectOf(splitWords(text)), base);
}

std::string formatView(const ViewSettings& view) {
    const Json object = viewToJson(view);
    std::vector<std::string> words;
    for (const auto& [key, value] : object.items()) {
        words.push_back(key + "=" + textOf(value));
    }
    return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace tl
