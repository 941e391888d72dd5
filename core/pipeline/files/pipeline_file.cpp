#include "core/pipeline/files/pipeline_file.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/base/errors.h"
#include "core/base/nearest_name.h"
#include "core/io/files.h"
#include "core/pipeline/files/processor_config.h"
#include "core/pipeline/value_json.h"
#include "core/pipeline/view_json.h"

namespace tl {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 2;
constexpr std::int64_t kMaxFileBytes = 16 << 20;

void requireType(const Json& json, Json::value_t type, std::string_view what) {
    if (json.type() != type) {
        throw UserError(
            fmt::format("{} must be a JSON {}, not a {}", what, Json(type).type_name(), json.type_name()));
    }
}

std::string stringAt(const Json& object, const std::string& key) {
    requireType(object.at(key), Json::value_t::string, key);
    return object.at(key);
}

void requireKnownKeys(const Json& object, std::string_view what, const std::vector<std::string_view>& known) {
    requireType(object, Json::value_t::object, what);
    for (const auto& [key, value] : object.items()) {
        if (std::ranges::count(known, key) == 0) {
            throw UserError(unknownName("key", key, known));
        }
    }
}

/// Version 2 added "name" and "from". A step of version 1 has neither, and so reads the step before it as it
/// always did: such a file is one of version 2 as it stands.
void requireKnownVersion(const Json& root) {
    const auto version = root.find("version");
    if (version == root.end() || !version->is_number() || *version < 1) {
        throw UserError(fmt::format("this is not a pipeline: it needs \"version\": {}", kVersion));
    }
    if (*version > kVersion) {
        throw UserError(
            fmt::format("the pipeline is version {}, but this Tensorloupe reads up to version {}; "
                        "use a newer Tensorloupe",
                        version->dump(), kVersion));
    }
}

InputOptions inputFromJson(const Json& object) {
    requireKnownKeys(object, "input", {"layout", "raw", "stored_orientation", "palette_indices"});
    InputOptions input;
    if (object.contains("layout")) {
        input.layout = Layout::parse(stringAt(object, "layout"));
    }
    if (object.contains("raw")) {
        input.raw = RawOptions::parse(stringAt(object, "raw"));
    }
    const auto isSet = [&object](const char* key) {
        const Json flag = object.value(key, Json(false));
        requireType(flag, Json::value_t::boolean, key);
        return flag.get<bool>();
    };
    input.storedOrientation = isSet("stored_orientation");
    input.paletteIndices = isSet("palette_indices");
    return input;
}

Json inputToJson(const InputOptions& input) {
    Json object = Json::object();
    if (input.layout) {
        object["layout"] = input.layout->name();
    }
    if (input.raw) {
        object["raw"] = input.raw->text();
    }
    if (input.storedOrientation) {
        object["stored_orientation"] = true;
    }
    if (input.paletteIndices) {
        object["palette_indices"] = true;
    }
    return object;
}

Step numberedStep(Json object, std::size_t number, const fs::path& folder) {
    std::string label = fmt::format("step {}", number);
    try {
        requireType(object, Json::value_t::object, "it");
        if (!object.contains("op")) {
            throw UserError("it needs \"op\", the operation's name");
        }
        const Operation& operation = findOperation(stringAt(object, "op"));
        label += fmt::format(" ({})", operation.name);
        object.erase("op");
        return stepFromJson(operation, object, folder);
    } catch (const UserError& error) {
        throw UserError(fmt::format("{}: {}", label, error.what()));
    }
}

/// Constant defaults are written too, so that the file says what it does.
Json stepToJson(const Step& step, const fs::path& folder) {
    const Operation& operation = step.operation();
    Json object{{"op", operation.name}};
    if (!step.name().empty()) {
        object["name"] = step.name();
    }
    if (!step.from().empty()) {
        object["from"] = step.from();
    }
    for (const Parameter* parameter : operation.parameters) {
        const std::string key(parameter->key);
        if (const auto found = step.values().find(key); found != step.values().end()) {
            object[key] = valueToJson(found->second, folder);
        } else if (parameter->fallback && operation.conditionHolds(*parameter, step.values())) {
            object[key] = valueToJson(*parameter->fallback);
        }
    }
    // Those that a kernel's file declares are not in the table.
    for (const auto& [key, value] : step.values()) {
        object.emplace(key, valueToJson(value, folder));
    }
    if (!step.isEnabled()) {
        object["enabled"] = false;
    }
    return object;
}

/// One line, with spaces where a person would put them.
std::string lineOf(const Json& json) {
    if (!json.is_structured()) {
        return json.dump();
    }
    std::vector<std::string> parts;
    for (const auto& [key, value] : json.items()) {
        parts.push_back((json.is_object() ? Json(key).dump() + ": " : "") + lineOf(value));
    }
    return json.is_object() ? fmt::format("{{{}}}", fmt::join(parts, ", "))
                            : fmt::format("[{}]", fmt::join(parts, ", "));
}

Pipeline pipelineFromJson(const Json& root, const fs::path& folder) {
    requireType(root, Json::value_t::object, "a pipeline");
    requireKnownVersion(root);
    requireKnownKeys(root, "a pipeline", {"version", "input", "steps", "view"});

    Pipeline pipeline;
    pipeline.input = inputFromJson(root.value("input", Json::object()));
    const Json view = root.value("view", Json::object());
    requireType(view, Json::value_t::object, "view");
    pipeline.view = viewFromJson(view, {});
    const Json steps = root.value("steps", Json::array());
    requireType(steps, Json::value_t::array, "steps");
    Pipeline::checkStepCount(steps.size());
    for (const Json& step : steps) {
        pipeline.steps.push_back(numberedStep(step, pipeline.steps.size() + 1, folder));
    }
    return pipeline;
}

}  // namespace

Pipeline parsePipeline(std::string_view json, const fs::path& folder) {
    return pipelineFromJson(parseJson(json), folder);
}

std::string formatPipeline(const Pipeline& pipeline, const fs::path& folder) try {
    std::vector<std::string> members{fmt::format("\"version\": {}", kVersion)};
    if (const Json input = inputToJson(pipeline.input); !input.empty()) {
        members.push_back("\"input\": " + lineOf(input));
    }
    std::vector<std::string> steps(pipeline.steps.size());
    std::ranges::transform(pipeline.steps, steps.begin(),
                           [&](const Step& step) { return "\n    " + lineOf(stepToJson(step, folder)); });
    members.push_back(fmt::format("\"steps\": [{}\n  ]", fmt::join(steps, ",")));
    if (const Json view = viewToJson(pipeline.view); !view.empty()) {
        members.push_back("\"view\": " + lineOf(view));
    }
    return fmt::format("{{\n  {}\n}}\n", fmt::join(members, ",\n  "));
} catch (const Json::type_error&) {
    throw UserError("a step has a name, a text or a path that is not UTF-8, which JSON cannot hold");
}

LoadedPipeline loadPipeline(const fs::path& path) {
    const std::string text = readText(path, kMaxFileBytes);
    try {
        const Json root = parseJson(text);
        if (const auto steps = stepsOfProcessorConfig(root)) {
            return {{.steps = *steps}, true};
        }
        return {pipelineFromJson(root, fs::absolute(path).parent_path())};
    } catch (const UserError& error) {
        throw UserError(fmt::format("{}: {}", path.string(), error.what()));
    }
}

void savePipeline(const Pipeline& pipeline, const fs::path& path) {
    Pipeline::checkStepCount(pipeline.steps.size());
    const std::string text = formatPipeline(pipeline, fs::absolute(path).parent_path());
    if (std::ssize(text) > kMaxFileBytes) {
        throw UserError(fmt::format("{}: the pipeline is past the limit of {} MiB; keep its arrays in files",
                                    path.string(), kMaxFileBytes >> 20));
    }
    writeFile(path, text);
}

}  // namespace tl
