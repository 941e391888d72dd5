#pragma once

#include "core/pipeline/value_json.h"

namespace tl {

/// An object of the keys that `--view` takes, laid over `base`. Throws UserError.
ViewSettings viewFromJson(const Json& object, const ViewSettings& base);
/// Only what differs from the defaults.
Json viewToJson(const ViewSettings& view);

}  // namespace tl
