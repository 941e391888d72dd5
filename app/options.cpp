#include "app/options.h"

#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/step_text.h"

namespace tl {

Pipeline Options::pipeline() const {
    Pipeline result = pipelineFile.empty() ? Pipeline{} : loadPipeline(pipelineFile);
    for (const std::string& step : steps) {
        result.steps.push_back(parseStep(step));
    }
    Pipeline::checkStepCount(result.steps.size());
    result.view = parseView(view, result.view);
    if (!layout.empty()) {
        result.input.layout = Layout::parse(layout);
    }
    if (!raw.empty()) {
        result.input.raw = RawOptions::parse(raw);
    }
    result.input.storedOrientation = result.input.storedOrientation || storedOrientation;
    return result;
}

}  // namespace tl
