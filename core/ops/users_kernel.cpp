#include "core/ops/users_kernel.h"

#include <fmt/core.h>

#include "core/base/number_text.h"

namespace tl {

NumberType NumberType::parse(std::string_view name) {
    constexpr std::array<std::pair<std::string_view, NumberType>, 7> kBases{{{"char", {Kind::Signed, 1}},
                                                                             {"short", {Kind::Signed, 2}},
                                                                             {"int", {Kind::Signed, 4}},
                                                                             {"long", {Kind::Signed, 8}},
                                                                             {"half", {Kind::Float, 2}},
                                                                             {"float", {Kind::Float, 4}},
                                                                             {"double", {Kind::Float, 8}}}};
    name = name.substr(0, name.find_last_not_of("* ") + 1);
    const bool isUnsigned = name.starts_with('u');
    name.remove_prefix(name.starts_with("unsigned ") ? 9 : static_cast<std::size_t>(isUnsigned));
    for (auto [base, type] : kBases) {
        const std::optional<int> lanes =
            name == base ? 1 : numberFrom<int>(name.substr(std::min(base.size(), name.size())));
        if (name.starts_with(base) && lanes && *lanes >= 1 && *lanes <= 16) {
            return {isUnsigned ? Kind::Unsigned : type.kind, type.bytes, *lanes};
        }
    }
    return {};
}

std::string KernelCall::sizesText() const {
    return fmt::format("global {}, local {}", formatShape(global),
                       local.empty() ? "by the driver" : formatShape(local));
}

std::string KernelProgram::driverOptions() const {
    // Drivers print warnings about their own headers on the terminal unless told not to.
    return (options.find("-cl-std") == std::string::npos ? "-cl-std=CL1.2 -w " : "-w ") + options;
}

}  // namespace tl
