#pragma once

#include <span>
#include <string_view>

namespace tl::test {

/// Gives any bytes to one parser. It may refuse them with a UserError; all else that it throws is a fault.
struct FuzzTarget {
    std::string_view name;
    void (*parse)(std::string_view input);
};

std::span<const FuzzTarget> fuzzTargets();

}  // namespace tl::test
