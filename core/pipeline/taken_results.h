#pragma once

#include "core/ops/expansion.h"
#include "core/pipeline/flat_chain.h"

namespace tl {

/// A result to write under a name.
struct TakenResult {
    std::string name;
    Address address;
};

/// What the user asks for: a step, or "STEP/TENSOR" in a model, where a * stands for any letters.
struct TakeRequest {
    std::string text;
    int node = 0;

    /// Throws UserError where there is no such step.
    static TakeRequest parse(const std::string& text, const std::vector<Step>& steps);
};

/// Each name once. A pattern takes the layers that the model's operators make and that have values. Throws
/// UserError.
std::vector<TakenResult> resolve(const std::vector<TakeRequest>& requests, const Chain& chain);

/// What stands before the slash in "STEP/TENSOR": the step's name, or else its number.
std::string prefixOf(const std::vector<Step>& steps, int node);

}  // namespace tl
