#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tl {

/// "unknown WHAT 'name'; did you mean 'near'?", or a list of `known` where none is near.
std::string unknownName(std::string_view what, std::string_view name,
                        const std::vector<std::string_view>& known);

}  // namespace tl
