#include "core/codegen/python_text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/pipeline/value_json.h"

namespace tl {
namespace {

std::string stringInPython(const std::string& text) {
    // Each of JSON's escapes means the same in Python.
    try {
        return Json(text).dump();
    } catch (const Json::type_error&) {
        // A file's name need not be UTF-8.
        return fmt::format(R"code(__import__("os").fsdecode(b"\x{:02x}"))code",
                           fmt::join(std::vector<unsigned char>(text.begin(), text.end()), "\\x"));
    }
}

std::string valueInPython(const Json& value) {
    if (value.is_string()) {
        return stringInPython(value.get<std::string>());
    }
    if (value.is_boolean()) {
        return value.get<bool>() ? "True" : "False";
    }
    if (!value.is_structured()) {
        return value.dump();
    }
    std::vector<std::string> parts;
    for (const auto& entry : value.items()) {
        parts.push_back((value.is_object() ? stringInPython(entry.key()) + ": " : "") +
                        valueInPython(entry.value()));
    }
    return fmt::format(fmt::runtime(value.is_object() ? "{{{}}}" : "[{}]"), fmt::join(parts, ", "));
}

std::string callInPython(const Step& step) {
    const Operation& operation = step.operation();
    const Preset* preset = step.matchingPreset();
    std::vector<std::string> arguments;
    if (preset != nullptr && !step.values().empty()) {
        arguments.push_back(fmt::format("preset=\"{}\"", preset->name));
    }
    for (const auto& [key, value] : step.values()) {
        const std::string text = valueInPython(valueToJson(value));
        if (std::ranges::count(operation.parameters, key, &Parameter::key) == 0) {
            // A kernel's own keys may be any of Python's keywords.
            arguments.push_back(fmt::format("**{{{}: {}}}", stringInPython(key), text));
        } else if (preset == nullptr || !preset->values.contains(key)) {
            arguments.push_back(fmt::format("{}={}", key == "global" ? "global_" : key, text));
        }
    }
    if (!step.name().empty()) {
        arguments.push_back("name=" + stringInPython(step.name()));
    }
    if (!step.from().empty()) {
        arguments.push_back("from_=" + valueInPython(step.from()));
    }
    if (!step.isEnabled()) {
        arguments.emplace_back("enabled=False");
    }
    return fmt::format(".{}({})", operation.name, fmt::join(arguments, ", "));
}

}  // namespace

std::string pythonExpressionFor(const Pipeline& pipeline) {
    const InputOptions& input = pipeline.input;
    std::vector<std::string> options;
    for (const auto& [isGiven, text] :
         {std::pair{input.layout.has_value(),
                    "layout=" + stringInPython(input.layout.value_or(Layout()).name())},
          {input.raw.has_value(), input.raw ? "raw=" + stringInPython(input.raw->text()) : ""},
          {input.storedOrientation, "stored_orientation=True"},
          {input.paletteIndices, "palette_indices=True"}}) {
        options.insert(options.end(), isGiven ? 1 : 0, text);
    }
    std::vector lines{fmt::format("tl.Pipeline({})", fmt::join(options, ", "))};
    std::ranges::transform(pipeline.steps, std::back_inserter(lines), callInPython);
    return lines.size() < 3 ? fmt::format("{}", fmt::join(lines, ""))
                            : fmt::format("(\n    {}\n)", fmt::join(lines, "\n    "));
}

std::string pythonScriptFor(const FileRef& input, const Pipeline& pipeline, std::string_view device) {
    return fmt::format("import tensorloupe as tl\n\nchain = {}\ny = chain.run({}{})\n",
                       pythonExpressionFor(pipeline), stringInPython(input.text()),
                       device.empty() ? "" : ", device=" + stringInPython(std::string(device)));
}

}  // namespace tl
