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
    if (text.starts_with('[') || text.starts_with('"') || text == "true" || text == "false") {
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

/// The shortest form that `valueOf` reads back.
std::string textOf(const Json& json) {
    std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
    const bool isList = json.is_array() && json.size() > 1 && json.front().is_number();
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
        return stepFromJson(operation, objectOf(std::span(words).subspan(1)), {});
    } catch (const UserError& error) {
        throw UserError(fmt::format("{}: {}", operation.name, error.what()));
    }
}

void applySetting(std::string_view text, std::vector<Step>& steps) {
    const std::size_t dot = text.find('.');
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || dot > equals) {
        throw UserError(fmt::format("'{}' is not STEP.KEY=VALUE, such as 2.sigma=1.5", text));
    }
    const std::string_view wanted = text.substr(0, dot);
    const std::size_t number = numberFrom<unsigned>(wanted).value_or(0);
    if (number < 1 || number > steps.size()) {
        throw UserError(fmt::format("{}: there is no step '{}'; the chain has {}, numbered from 1", text,
                                    wanted, steps.size()));
    }
    Step& step = steps[number - 1];
    try {
        const Json setting{{text.substr(dot + 1, equals - dot - 1), valueOf(text.substr(equals + 1))}};
        step = withSettings(step, setting, {});
    } catch (const UserError& error) {
        throw UserError(fmt::format("step {} ({}): {}", number, step.operation().name, error.what()));
    }
}

std::string formatStep(const Step& step) {
    std::string text(step.operation().name);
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
