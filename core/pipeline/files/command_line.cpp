#include "core/pipeline/files/command_line.h"

#include <fmt/core.h>

#include "core/pipeline/step_text.h"

namespace tl {
namespace {

std::string shellQuoted(std::string_view word) {
    if (isPlain(word, "_-./=,:@+")) {
        return std::string(word);
    }
    std::string quoted = "'";
    for (const char letter : word) {
        quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
    return quoted + "'";
}

/// A name that starts with a dash would be taken for a flag.
std::string asOperand(const std::string& path) {
    return path.starts_with('-') ? "./" + path : path;
}

}  // namespace

std::string commandLineFor(const FileRef& input, const Pipeline& pipeline, std::string_view device,
                           const std::filesystem::path& output, bool asShown) {
    std::string command = "tensorloupe run " + shellQuoted(asOperand(input.text()));
    const auto add = [&command](std::string_view flag, std::string_view value) {
        if (!value.empty()) {
            command += fmt::format(" {} {}", flag, shellQuoted(value));
        }
    };
    add("--layout", pipeline.input.layout ? pipeline.input.layout->name() : "");
    add("--raw", pipeline.input.raw ? pipeline.input.raw->text() : "");
    command += pipeline.input.storedOrientation ? " --stored-orientation" : "";
    command += pipeline.input.paletteIndices ? " --palette-indices" : "";
    for (const Step& step : pipeline.steps) {
        add("--step", formatStep(step));
    }
    add("--device", device);
    if (asShown) {
        command += " --as-shown";
        add("--view", formatView(pipeline.view));
    }
    add("-o", asOperand(output.string()));
    return command;
}

}  // namespace tl
