// Which steps read which. A node is a place in a chain: 0 is the input, and k is the output of step k.
#pragma once

#include "core/pipeline/pipeline.h"

namespace tl {

/// The node with that name, or the step with that number. Throws UserError.
int findNode(const std::vector<Step>& steps, std::string_view nameOrNumber);

/// The node that step `number` means by that name: the input or an earlier step. Nothing where there is none.
std::optional<int> findEarlierNode(const std::vector<Step>& steps, int number, std::string_view name);

/// The nodes that step `number` reads, in order. Throws UserError where it names no earlier step.
std::vector<int> inputNodesOf(const std::vector<Step>& steps, int number);

/// The same, without the names that fit no earlier step.
std::vector<int> knownInputNodesOf(const std::vector<Step>& steps, int number);

}  // namespace tl
