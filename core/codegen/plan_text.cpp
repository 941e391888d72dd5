#include "core/codegen/plan_text.h"

#include <fmt/format.h>

namespace tl {
namespace {

std::string argumentText(const KernelArgument& argument) {
    switch (argument.kind) {
    case KernelArgument::Kind::Input: return fmt::format("input {}", argument.number + 1);
    case KernelArgument::Kind::Output: return "output";
    case KernelArgument::Kind::Scratch: return fmt::format("scratch {}", argument.number + 1);
    case KernelArgument::Kind::Constants:
        return argument.pack ? "packed constants" : fmt::format("{} B of constants", argument.bytes.size());
    case KernelArgument::Kind::LocalMemory: return fmt::format("{} B of local memory", argument.number);
    case KernelArgument::Kind::Immediate: break;
    }
    return fmt::format("{} B by value", argument.bytes.size());
}

}  // namespace

std::array<std::int64_t, 3> globalSizeOf(const Launch& launch) {
    return {roundUp(launch.items[0], launch.group[0]), roundUp(launch.items[1], launch.group[1]),
            launch.items[2]};
}

std::string planText(const DevicePlan& plan) {
    std::string sizes;
    std::string sources;
    for (std::size_t i = 0; i < plan.launches.size(); ++i) {
        const Launch& launch = plan.launches[i];
        std::vector<std::string> arguments(launch.arguments.size());
        std::ranges::transform(launch.arguments, arguments.begin(), argumentText);
        sizes += fmt::format("// Launch {}: {}, global {}, local {}×1\n//   Arguments: {}\n", i + 1,
                             launch.kernel, fmt::join(globalSizeOf(launch), "×"),
                             fmt::join(launch.group, "×"), fmt::join(arguments, ", "));
        if (i == 0 || launch.source != plan.launches[i - 1].source) {
            sources += fmt::format("\n// The program of launch {}\n\n{}", i + 1, launch.source);
        }
    }
    return sizes + sources;
}

}  // namespace tl
