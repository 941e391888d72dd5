#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/pipeline/step_text.h"
#include "core/pipeline/value_json.h"

namespace tl {
namespace {

bool hasLimits(const Parameter& parameter) {
    return parameter.limits.high < limitsOf(DType::F32).high;
}

std::string_view kindName(ParameterKind kind) {
    constexpr std::array kNames{"flag",  "number", "choice", "pair",    "sides",    "range", "per_channel",
                                "array", "array",  "file",   "file",    "file",     "file",  "array",
                                "text",  "axis",   "axes",   "lengths", "formulas", "named", "folders"};
    static_assert(kNames.size() == static_cast<std::size_t>(ParameterKind::Folders) + 1);
    return kNames.at(static_cast<std::size_t>(kind));
}

std::string formOf(const Parameter& parameter) {
    std::string choices = fmt::format("{}", fmt::join(parameter.choices, ", "));
    switch (parameter.kind) {
    case ParameterKind::Flag: return "true or false";
    case ParameterKind::Number: return parameter.isWhole ? "a whole number" : "a number";
    case ParameterKind::Choice: break;
    case ParameterKind::Pair: return "y,x";
    case ParameterKind::Sides: return "top,left,bottom,right" + (choices.empty() ? "" : " or " + choices);
    case ParameterKind::Range: return "low,high";
    case ParameterKind::PerChannel: return "a number, or one for each channel";
    case ParameterKind::Text: return "text";
    case ParameterKind::Axis: return "an axis's letter or number";
    case ParameterKind::Axes: return "letters or numbers of axes";
    case ParameterKind::Lengths: return "a list of whole numbers";
    case ParameterKind::Formulas: return "a list of numbers or formulas";
    case ParameterKind::Named: return "a JSON object";
    case ParameterKind::Folders: return "a list of folders";
    case ParameterKind::TensorFile:
    case ParameterKind::ModelFile:
    case ParameterKind::TextFile:
    case ParameterKind::SourceFile: return "a file";
    case ParameterKind::Matrix:
    case ParameterKind::ArrayFile:
    case ParameterKind::Points: return "a nested list or a file";
    }
    return choices;
}

Json parameterJson(const Parameter* parameter) {
    Json json{{"key", parameter->key},
              {"help", parameter->help},
              {"kind", kindName(parameter->kind)},
              {"takes", formOf(*parameter)}};
    json["default"] = parameter->fallback ? valueToJson(*parameter->fallback) : Json();
    if (!parameter->fallback) {
        json["when_absent"] = parameter->whenAbsent;
    }
    if (!parameter->choices.empty()) {
        json["choices"] = parameter->choices;
    }
    if (hasLimits(*parameter)) {
        json["limits"] = valueToJson(std::vector{parameter->limits.low, parameter->limits.high});
    }
    return json;
}

Json operationJson(const Operation* operation) {
    Json parameters = Json::array();
    std::ranges::transform(operation->parameters, std::back_inserter(parameters), parameterJson);
    Json presets = Json::object();
    for (const Preset& preset : operation->presets) {
        for (const auto& [key, value] : preset.values) {
            presets[std::string(preset.name)][key] = valueToJson(value);
        }
    }
    return {{"name", operation->name},
            {"title", operation->title},
            {"help", operation->help},
            {"most_inputs", operation->mostInputs},
            {"takes_other_keys", operation->declaredParameter != nullptr},
            {"parameters", parameters},
            {"presets", presets}};
}

void printOperation(const Operation& operation) {
    fmt::print("{}: {}\n", operation.name, operation.help);
    for (const Parameter* parameter : operation.parameters) {
        fmt::print("\n  {:<18} {}\n  {:<18} Takes {}", parameter->key, parameter->help, "",
                   formOf(*parameter));
        if (hasLimits(*parameter)) {
            fmt::print(", from {} to {}", parameter->limits.low, parameter->limits.high);
        }
        fmt::print(". Default: {}.", parameter->fallback ? formatValue(*parameter->fallback)
                                                         : std::string(parameter->whenAbsent));
        if (const auto& condition = parameter->onlyWith) {
            fmt::print(" Used where {} is {}.", condition->key, fmt::join(condition->choices, " or "));
        }
        fmt::print("\n");
    }
    fmt::print("{}", operation.presets.empty() ? "" : "\nPresets (preset=NAME):\n");
    for (const Preset& preset : operation.presets) {
        fmt::print("  {:<15} {}", preset.name, preset.help);
        for (const auto& [key, value] : preset.values) {
            fmt::print(" {}={}", key, formatValue(value));
        }
        fmt::print("\n");
    }
}

}  // namespace

ExitCode opsCommand(const Options& options) {
    if (!options.operands.empty()) {
        const Operation& operation = findOperation(options.operands.front());
        options.json ? printJson(operationJson(&operation)) : printOperation(operation);
    } else if (options.json) {
        Json all = Json::array();
        std::ranges::transform(allOperations(), std::back_inserter(all), operationJson);
        printJson(all);
    } else {
        for (const Operation* operation : allOperations()) {
            fmt::print("{:<17} {}\n", operation->name, operation->help);
        }
    }
    return ExitCode::Done;
}

}  // namespace tl
