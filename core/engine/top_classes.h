#pragma once

#include "core/ops/expansion.h"

namespace tl {

/// "top 5: tabby 0.61; ...", for the first image. Empty where the model's output is not a score for each
/// class.
std::string topClasses(const Expansion& model, const std::function<Tensor()>& output);

}  // namespace tl
