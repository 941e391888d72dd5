#pragma once

#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace tl {

using Json = nlohmann::ordered_json;

/// Throws UserError, also for nesting past the limit.
Json parseJson(std::string_view text);

/// JSON can hold no other text.
bool isUtf8(std::string_view text);

}  // namespace tl
