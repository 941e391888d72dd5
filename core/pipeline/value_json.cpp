#include "core/pipeline/value_json.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/base/errors.h"
#include "core/base/number_text.h"
#include "core/io/common/file_ref.h"
#include "core/io/input/input.h"
#include "core/io/onnx/sample_model.h"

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

Item itemFromJson(const Json& json, std::string_view key) {
    if (json.is_number() || json.is_boolean()) {
        return Item::of(json.is_number() ? json.get<double>() : static_cast<double>(json.get<bool>()));
    }
    if (json.is_string()) {
        return Item::of(json.get<std::string>());
    }
    if (!json.is_array() || json.empty()) {
        throw UserError(fmt::format("{} takes a number, a text or a list of them, not {}", key, json.dump()));
    }
    Item list;
    for (const Json& each : json) {
        list.list.push_back(itemFromJson(each, key));
    }
    return list;
}

/// For the keys of a user's kernel. Nothing where the JSON is of another sort than the key takes.
std::optional<Value> kernelValueFromJson(const Parameter& parameter, const Json& json,
                                         const fs::path& folder) {
    if (parameter.kind == ParameterKind::Formulas && json.is_array()) {
        return itemFromJson(json, parameter.key);
    }
    if (parameter.kind == ParameterKind::Named && json.is_object()) {
        NamedItems items;
        for (const auto& [name, each] : json.items()) {
            items[name] = itemFromJson(each, fmt::format("{}: {}", parameter.key, name));
        }
        return items;
    }
    if (parameter.kind == ParameterKind::Folders && (json.is_array() || json.is_string())) {
        Folders folders;
        for (const Json& each : json.is_array() ? json : Json::array({json})) {
            const fs::path path = folder / itemFromJson(each, parameter.key).typed() / "";
            folders.paths.push_back(resolved(path).parent_path());
        }
        return folders;
    }
    return std::nullopt;
}

std::string axesFromJson(const Json& list) {
    std::string axes;
    for (const Json& axis : list) {
        const std::string word = axis.is_string() ? axis.get<std::string>() : axis.dump();
        axes += (axis.is_number() ? fmt::format("{}", axis.get<double>()) : word) + ",";
    }
    return axes;
}

Value valueFromJson(const Parameter& parameter, const Json& json, const fs::path& folder) {
    if (std::optional<Value> value = kernelValueFromJson(parameter, json, folder)) {
        return std::move(*value);
    }
    if (json.is_boolean()) {
        return json.get<bool>();
    }
    if (json.is_number()) {
        return json.get<double>();
    }
    if (json.is_array() && (parameter.kind == ParameterKind::Axes || parameter.kind == ParameterKind::Axis)) {
        return axesFromJson(json);
    }
    if (json.is_array()) {
        NumberArray array = arrayFromJson(json, parameter.key);
        return array.shape.size() == 1 ? Value(std::move(array.values)) : Asset::of(std::move(array));
    }
    if (!json.is_string() || json.get_ref<const std::string&>().empty()) {
        throw UserError(
            fmt::format("{} cannot be {}", parameter.key, json.is_string() ? "empty" : json.type_name()));
    }
    if (const auto& name = json.get_ref<const std::string&>();
        (parameter.kind == ParameterKind::TensorFile && isSample(name)) ||
        (parameter.kind == ParameterKind::ModelFile && name == kSampleModelName)) {
        return Asset{json.get<std::string>()};
    }
    if (parameter.takesFile()) {
        const FileRef file = FileRef::parse(json.get<std::string>(), folder);
        return Asset{resolved(file.path), file.entry};
    }
    return json.get<std::string>();
}

/// A list of names, or names joined by commas.
std::vector<std::string> namesFromJson(const Json& json) {
    std::vector<std::string> names;
    for (const Json& item : json.is_array() ? json : Json::array({json})) {
        if (!item.is_string()) {
            throw UserError(
                fmt::format("from takes the names of earlier steps, or input, not {}", item.dump()));
        }
        for (const auto name : std::views::split(item.get_ref<const std::string&>(), ',')) {
            names.emplace_back(name.begin(), name.end());
        }
    }
    return names;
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

Json itemToJson(const Item& item) {
    if (item.list.empty()) {
        return item.number ? numberToJson(*item.number) : Json(item.text);
    }
    Json list = Json::array();
    std::ranges::transform(item.list, std::back_inserter(list), itemToJson);
    return list;
}

Json namedItemsToJson(const NamedItems& items) {
    Json object = Json::object();
    for (const auto& [name, item] : items) {
        object[name] = itemToJson(item);
    }
    return object;
}

Json foldersToJson(const Folders& folders, const fs::path& base) {
    Json list = Json::array();
    for (const fs::path path : folders.paths) {
        list.push_back(base.empty() ? path : path.lexically_proximate(resolved(base / "")));
    }
    return list;
}

}  // namespace

Step stepFromJson(const Operation& operation, const Json& object, const fs::path& folder) {
    return withSettings(Step(operation), object, folder);
}

Step withSettings(Step step, const Json& object, const fs::path& folder) {
    const Operation& operation = step.operation();
    if (const auto preset = object.find("preset"); preset != object.end()) {
        step.applyPreset(operation.preset(preset->is_string() ? preset->get<std::string>() : preset->dump()));
    }
    for (const auto& [key, json] : object.items()) {
        // A kernel's file may declare a number under either of the first two keys.
        const bool isDeclared = operation.declaredParameter != nullptr && json.is_number();
        if (key == "name" && !isDeclared) {
            step.setName(json.is_string() ? json.get<std::string>() : json.dump());
        } else if (key == "from" && !isDeclared) {
            step.setFrom(namesFromJson(json));
        } else if (key == "enabled") {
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
        const std::optional<int> whole = numberFrom<int>(*word);
        return whole && std::to_string(*whole) == *word ? Json(*whole) : Json(*word);
    }
    if (const auto* list = std::get_if<std::vector<double>>(&value)) {
        if (list->empty()) {
            return Json::array();
        }
        return list->size() == 1 ? numberToJson(list->front()) : arrayToJson(Shape{std::ssize(*list)}, *list);
    }
    if (const auto* item = std::get_if<Item>(&value)) {
        return itemToJson(*item);
    }
    if (const auto* items = std::get_if<NamedItems>(&value)) {
        return namedItemsToJson(*items);
    }
    if (const auto* folders = std::get_if<Folders>(&value)) {
        return foldersToJson(*folders, folder);
    }
    const auto& array = std::get<Asset>(value);
    if (array.path.empty()) {
        return arrayToJson(array.numbers->shape, array.numbers->values);
    }
    const fs::path path = folder.empty() || isSample(array.path) || array.path == kSampleModelName
                              ? fs::path(array.path)
                              : resolved(array.path).lexically_proximate(resolved(folder / ""));
    return FileRef{path, array.entry}.text();
}

}  // namespace tl
