// Parameters that name axes: by a letter of the layout, or by a number that counts from 0, or back from -1.
#pragma once

#include "core/ops/arguments.h"

namespace tl {

// These two give places in the tensor's shape, and throw UserError for an axis that it lacks.

/// In the order that they are named. The letter n stands for every n axis. No axis may be named twice.
std::vector<std::size_t> axesOf(const Arguments& args, const Parameter& parameter, const TensorDesc& tensor);
std::size_t axisOf(const Arguments& args, const Parameter& parameter, const TensorDesc& tensor);

/// Whether any of them goes by its letter, so that the result depends on the layout.
bool namesLetters(const Arguments& args, const Parameter& parameter);

}  // namespace tl
