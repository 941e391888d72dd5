// Builds the programs that a user will probably want next, so that the driver's cache has them. Each runs on
// a few rows of zeros.
#pragma once

#include <span>

#include "core/engine/engine.h"
#include "core/pipeline/pipeline.h"

namespace tl {

/// The likeliest first.
std::span<const std::string_view> commonOperations();

/// First builds `steps` from the last back, to meet a window that builds from the first on. Then come the
/// viewer's programs, and a new step of each of `operations` for their result. A step that does
/// not suit its input is passed over.
void buildAhead(Engine& engine, const TensorDesc& input, const std::vector<Step>& steps,
                std::span<const std::string_view> operations);

}  // namespace tl
