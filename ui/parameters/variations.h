#pragma once

#include <QString>

#include "core/ops/arguments.h"

// The values that a contact sheet tries, as the text that `--sweep` takes.

namespace tl::ui {

/// Those that are in use and have a slider, choices or a switch, with the usual ones first.
std::vector<const Parameter*> variableParameters(const Arguments& args);

/// About `count` values around the present one, with commas between.
QString valuesAround(const Arguments& args, const Parameter& parameter, int count);

}  // namespace tl::ui
