#include "core/pipeline/wiring.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/base/nearest_name.h"
#include "core/base/number_text.h"

namespace tl {
namespace {

/// Of the nodes before step `number`.
std::vector<std::string_view> namesBefore(const std::vector<Step>& steps, int number) {
    std::vector<std::string_view> names{kInputName};
    for (int i = 0; i + 1 < number; ++i) {
        if (!steps[i].name().empty()) {
            names.emplace_back(steps[i].name());
        }
    }
    return names;
}

}  // namespace

int findNode(const std::vector<Step>& steps, std::string_view nameOrNumber) {
    const int count = static_cast<int>(steps.size());
    if (const std::optional<int> number = numberFrom<int>(nameOrNumber)) {
        if (*number < 1 || *number > count) {
            throw UserError(
                fmt::format("there is no step {}; the chain has {}, numbered from 1", *number, count));
        }
        return *number;
    }
    if (const std::optional<int> node = findEarlierNode(steps, count + 1, nameOrNumber)) {
        return *node;
    }
    throw UserError(unknownName("step", nameOrNumber, namesBefore(steps, count + 1)));
}

std::optional<int> findEarlierNode(const std::vector<Step>& steps, int number, std::string_view name) {
    if (name == kInputName) {
        return 0;
    }
    const auto end = steps.begin() + number - 1;
    const auto found = std::ranges::find(steps.begin(), end, name, &Step::name);
    return found != end && !name.empty() ? std::optional(static_cast<int>(found - steps.begin()) + 1)
                                         : std::nullopt;
}

std::vector<int> knownInputNodesOf(const std::vector<Step>& steps, int number) {
    const Step& step = steps.at(number - 1);
    std::vector<int> nodes;
    if (step.from().empty() && step.operation().mostInputs > 0) {
        nodes.push_back(number - 1);
    }
    for (const std::string& name : step.from()) {
        if (const std::optional<int> node = findEarlierNode(steps, number, name)) {
            nodes.push_back(*node);
        }
    }
    return nodes;
}

std::vector<int> inputNodesOf(const std::vector<Step>& steps, int number) {
    for (const std::string& name : steps.at(number - 1).from()) {
        if (findEarlierNode(steps, number, name)) {
            continue;
        }
        if (std::ranges::count(steps, name, &Step::name) > 0) {
            throw UserError(fmt::format("from names '{}', but a step can read only those before it", name));
        }
        throw UserError(unknownName("step", name, namesBefore(steps, number)));
    }
    return knownInputNodesOf(steps, number);
}

}  // namespace tl
