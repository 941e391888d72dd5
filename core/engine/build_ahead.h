// Builds the programs that a user will probably want next, so that the driver's cache has them.
#pragma once

#include <span>

#include "core/engine/engine.h"

namespace tl {

/// The likeliest first.
std::span<const std::string_view> commonOperations();

/// Runs a new step of each operation on a few rows like those of `picture`, and then the viewer's kernels on
/// its result. A step that does not suit the picture is passed over.
void buildAhead(Engine& engine, const TensorDesc& picture, std::span<const std::string_view> operations);

}  // namespace tl
