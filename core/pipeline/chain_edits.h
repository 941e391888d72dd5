// Edits of a chain that keep its wiring sensible. Steps go by their numbers, counted from 1. A step gets a
// name when another has to refer to it, and has a `from` only where it does not simply read the step before
// it.
#pragma once

#include "core/pipeline/pipeline.h"

namespace tl {

struct EditedChain {
    std::vector<Step> steps;
    /// The number that the edited step has now.
    int number = 0;
};

/// The new step reads `node`, and the first step that read `node` reads the new one in its place. After a
/// load that nothing reads yet, a step that takes several inputs combines it with the step before it.
EditedChain insertStep(const std::vector<Step>& steps, int node, const Step& step);

/// Those that read the step read its first input. Those that read a load lose that input.
std::vector<Step> removeStep(const std::vector<Step>& steps, int number);

/// A step that passes only steps of other branches keeps its wiring. Otherwise it is removed and inserted
/// again. A load stays above its readers. Throws UserError where a step would come before another that it
/// needs.
EditedChain moveStep(const std::vector<Step>& steps, int number, int to);

/// Makes `node` the step's input in that place, counted from 0. The place after the last adds an input.
std::vector<Step> connectInput(const std::vector<Step>& steps, int number, std::size_t place, int node);
/// The same with a new step, which takes no input and goes just above its reader. It replaces such a step
/// that nothing else reads.
EditedChain connectNewSource(const std::vector<Step>& steps, int number, std::size_t place,
                             const Step& source);
/// Puts a new step between a step and one of its inputs.
EditedChain insertIntoInput(const std::vector<Step>& steps, int number, std::size_t place, const Step& step);
std::vector<Step> disconnectInput(const std::vector<Step>& steps, int number, std::size_t place);

/// Its readers follow. Throws UserError for a name that is taken, or that cannot be one.
std::vector<Step> renameStep(const std::vector<Step>& steps, int number, const std::string& name);

}  // namespace tl
