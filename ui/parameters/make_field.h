#pragma once

#include "ui/parameters/field.h"

namespace tl::ui {

/// The field that fits the parameter's kind. Points have none: they are dragged in the curve editor.
Field* makeField(const Binding& binding);

}  // namespace tl::ui
