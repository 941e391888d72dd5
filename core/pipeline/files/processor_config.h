#pragma once

#include "core/base/json.h"
#include "core/pipeline/pipeline.h"

namespace tl {

/// The steps of a Hugging Face preprocessor_config.json or a timm config.json. Nothing for other JSON. Throws
/// UserError, which names any key that could change the result and is not understood.
std::optional<std::vector<Step>> stepsOfProcessorConfig(const Json& root);

}  // namespace tl
