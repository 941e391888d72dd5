#include "core/base/json.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/base/errors.h"

namespace tl {

Json parseJson(std::string_view text) {
    static constexpr int kMaxDepth = 32;
    try {
        return Json::parse(text, [](int depth, Json::parse_event_t event, const Json& /*parsed*/) {
            if (depth == kMaxDepth &&
                (event == Json::parse_event_t::array_start || event == Json::parse_event_t::object_start)) {
                throw UserError(fmt::format("the JSON is nested deeper than the limit of {}", kMaxDepth));
            }
            return true;
        });
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw UserError(fmt::format("not valid JSON: {}", message.substr(message.find("] ") + 2)));
    }
}

bool isUtf8(std::string_view text) {
    try {
        return !Json(text).dump().empty();
    } catch (const Json::type_error&) {
        return false;
    }
}

}  // namespace tl
