#include "app/cli/options.h"

#include <QString>
#include <algorithm>

#include "core/base/errors.h"
#include "core/compare/expected_file.h"
#include "core/devices/common/device_info.h"
#include "core/engine/files/export.h"
#include "core/io/input/input.h"
#include "core/pipeline/files/pipeline_file.h"
#include "core/pipeline/step_text.h"

namespace tl {

Pipeline Options::pipeline() const {
    Pipeline result = pipelineFile.empty() ? Pipeline{} : loadPipeline(pipelineFile).pipeline;
    const std::ptrdiff_t storedCount = std::ssize(result.steps);
    for (const std::string& step : steps) {
        result.steps.push_back(parseStep(step));
    }
    for (const std::string& setting : settings) {
        applySetting(setting, result.steps);
    }
    // A setting can switch on a stored kernel, so consent is checked after them.
    checkConsent({.steps = {result.steps.begin(), result.steps.begin() + storedCount}}, pipelineFile);
    Pipeline::checkStepCount(result.steps.size());
    result.view = parseView(view, result.view);
    if (!layout.empty()) {
        result.input.layout = Layout::parse(layout);
    }
    if (!raw.empty()) {
        result.input.raw = RawOptions::parse(raw);
    }
    result.input.storedOrientation = result.input.storedOrientation || storedOrientation;
    result.input.paletteIndices = result.input.paletteIndices || paletteIndices;
    return result;
}

Pipeline Options::pipelineForInput() const {
    return operands.empty() ? pipeline() : pipeline().forInput(FileRef::parse(operands.front()).path);
}

std::vector<FileRef> Options::inputs() const {
    std::vector<FileRef> files(operands.size());
    std::ranges::transform(operands, files.begin(),
                           [](const std::string& operand) { return FileRef::parse(operand); });
    return files;
}

InputOptions Options::againstOptions() const {
    return Options{.layout = againstLayout, .raw = againstRaw, .paletteIndices = paletteIndices}
        .pipeline()
        .input;
}

void Options::checkSideOutput(const std::string& path) const {
    for (const std::string& input : {operands.front(), against, pipelineFile}) {
        refuseToReplaceInputs(path, FileRef::parse(input), pipelineForInput());
    }
    if (!force && std::filesystem::exists(path)) {
        throw UserError(path + ": the file exists; add --force to replace it");
    }
}

LoadedTensor Options::loadAgainst() const {
    try {
        return loadExpected(FileRef::parse(against), againstOptions());
    } catch (const UserError& error) {
        throw UserError(QString(error.what())
                            .replace("--raw", "--against-raw")
                            .replace("--layout", "--against-layout")
                            .toStdString());
    }
}

std::optional<Layout> Options::orderOf(const LoadedTensor& loaded) const {
    return isFlat(loaded.tensor.desc()) ? againstOptions().layout : std::nullopt;
}

void Options::checkConsent(const Pipeline& stored, const std::string& file) const {
    if (!allowsKernels && std::ranges::any_of(stored.steps, &Step::runsUsersCode)) {
        throw UserError(file +
                        " holds a kernel of its own, which can do whatever a program can; read it, and then "
                        "add --allow-kernels");
    }
}

DeviceInfo Options::limited(DeviceInfo device) const {
    if (deviceMemoryMib) {
        device.memoryCap = *deviceMemoryMib << 20;
    }
    return device;
}

}  // namespace tl
