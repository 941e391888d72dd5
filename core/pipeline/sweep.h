#pragma once

#include <string>
#include <vector>

namespace tl {

/// One combination of the values of some sweeps.
struct SweepPoint {
    /// For each sweep, "STEP.KEY=VALUE" as `applySetting` takes it, and the value alone.
    std::vector<std::string> settings;
    std::vector<std::string> values;

    /// With "{value}" replaced by the values, joined by "_", and "{value1}" by the first.
    std::string inName(std::string pattern) const;
};

/// Each of `sweeps` is "STEP.KEY=3,5", with semicolons between values that hold commas. The last one changes
/// fastest, and no sweep gives one empty point. Throws UserError.
std::vector<SweepPoint> pointsOf(const std::vector<std::string>& sweeps);

}  // namespace tl
