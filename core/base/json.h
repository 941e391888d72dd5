#pragma once

#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace tl {

using Json = nlohmann::ordered_json;

/// Throws UserError, also for nesting past the limit.
Json parseJson(std::string_view text);

}  // namespace tl
