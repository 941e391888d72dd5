#include "core/pipeline/value_json.h"

#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/base/errors.h"
#include "core/base/number_text.h"
#include "core/io/common/file_ref.h"

namespace tl {
namespace {

namespace fs = std::filesystem;

/// Resolves links in the folders, so that ".." means what it says, but keeps the file's own name and
/// extension.
fs::path resolved(const fs::path& file) {
    std::error_code error;
    const fs::path folder = fs::weakly_canonical(fs::absolute(file).parent_path(), error);
    return error ? fs::absolute(file) : folder / file.filename();
}

NumberArray arrayFromJson(const Json& list, std::string_view key) {
    NumberArray array;
    std::vector<const Json*> level{&list};
    while (!level.empty() && level.front()->is_array()) {
        const std::size_t length = level.front()->size();
        std::vector<const Json*> next;
        for (const Json* row : level) {
            if (!row->is_array() || row->size() != length) {
                throw UserError(fmt::format("the rows of {} differ in length", key));
            }
            for (const Json& item : *row) {
                next.push_back(&item);
            }
        }
        array.shape.push_back(static_cast<std::int64_t>(length));
        level = std::move(next);
    }
    for (const Json* item : level) {
        if (!item->is_number()) {
            throw UserError(fmt::format("{} holds a {} where a number belongs", key, item->type_name()));
        }
        array.values.push_back(item->get<double>());
    }
    return array;
}

Value valueFromJson(const Parameter& parameter, const Json& json, const fs::path& folder) {
    if (json.is_boolean()) {
        return json.get<bool>();
    }
    if (json.is_number()) {
        return json.get<double>();
    }
    if (json.is_array()) {
        NumberArray array = arrayFromJson(json, parameter.key);
        return array.shape.size() == 1 ? Value(std::move(array.values)) : ArrayValue::of(std::move(array));
    }
    if (!json.is_string() || json.get_ref<const std::string&>().empty()) {
        throw UserError(
            fmt::format("{} cannot be {}", parameter.key, json.is_string() ? "empty" : json.type_name()));
    }
    if (parameter.kind == ParameterKind::Matrix || parameter.kind == ParameterKind::ArrayFile ||
        parameter.kind == ParameterKind::Points || parameter.kind == ParameterKind::SourceFile) {
        const FileRef file = FileRef::parse(json.get<std::string>(), folder);
        return ArrayValue{resolved(file.path), file.entry};
    }
    return json.get<std::string>();
}

Json numberToJson(double number) {
    if (!std::isfinite(number)) {
        return fmt::format("{}", std::isnan(number) ? NAN : number);
    }
    const bool isWhole = number == std::trunc(number) && std::abs(number) < 0x1p53;
    const bool isNegativeZero = number == 0 && std::signbit(number);
    return isWhole && !isNegativeZero ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

Json arrayToJson(std::span<const std::int64_t> shape, std::span<const double> values) {
    if (shape.empty()) {
        return numberToJson(values.front());
    }
    Json list = Json::array();
    const std::size_t rowSize = values.size() / shape.front();
    for (std::size_t first = 0; first < values.size(); first += rowSize) {
        list.push_back(arrayToJson(shape.subspan(1), values.subspan(first, rowSize)));
    }
    return list;
}

}  // namespace

Json parseJson(std::string_view text) {
    static constexpr int kMaxDepth = 32;
    try {
        return Json::parse(text, [](int depth, Json::parse_event_t event, const Json& /*parsed*/) {
            if (depth == kMaxDepth &&
                (event == Json::parse_event_t::array_start || event == Json::parse_event_t::object_start)) {
                throw UserError(fmt::format("the JSON is nested deeper than the limit of {}", kMaxDepth));
            }
            return true;
        });
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw UserError(fmt::format("not valid JSON: {}", message.substr(message.find("] ") + 2)));
    }
}

Step stepFromJson(const Operation& operation, const Json& object, const fs::path& folder) {
    return withSettings(Step(operation), object, folder);
}

Step withSettings(Step step, const Json& object, const fs::path& folder) {
    const Operation& operation = step.operation();
    if (const auto preset = object.find("preset"); preset != object.end()) {
        step.applyPreset(operation.preset(preset->is_string() ? preset->get<std::string>() : preset->dump()));
    }
    for (const auto& [key, json] : object.items()) {
        if (key == "enabled") {
            if (!json.is_boolean()) {
                throw UserError("enabled takes true or false");
            }
            step.setEnabled(json.get<bool>());
        } else if (key != "preset") {
            step.set(key, valueFromJson(operation.parameter(key), json, folder));
        }
    }
    return step;
}

Json valueToJson(const Value& value, const fs::path& folder) {
    if (const auto* flag = std::get_if<bool>(&value)) {
        return *flag;
    }
    if (const auto* number = std::get_if<double>(&value)) {
        return numberToJson(*number);
    }
    if (const auto* word = std::get_if<std::string>(&value)) {
        // A choice such as 90 is written as the number that it is.
        const std::optional<unsigned> whole = numberFrom<unsigned>(*word);
        return whole ? Json(*whole) : Json(*word);
    }
    if (const auto* list = std::get_if<std::vector<double>>(&value)) {
        return list->size() == 1 ? numberToJson(list->front()) : arrayToJson(Shape{std::ssize(*list)}, *list);
    }
    const auto& array = std::get<ArrayValue>(value);
    if (array.path.empty()) {
        return arrayToJson(array.numbers->shape, array.numbers->values);
    }
    const fs::path path = folder.empty() ? fs::path(array.path)
                                         : resolved(array.path).lexically_proximate(resolved(folder / ""));
    return FileRef{path, array.entry}.text();
}

}  // namespace tl
