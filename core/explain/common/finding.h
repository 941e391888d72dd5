#pragma once

#include "core/pipeline/pipeline.h"

namespace tl {

/// One thing that a step settles, such as a resize's size or its filter.
struct Aspect {
    /// What to do, as in "swap the channels between RGB and BGR".
    std::string text;
    /// Empty for all of the step's.
    std::vector<std::string_view> keys;
};

/// Something that was measured in a dump, and the steps that do it.
struct Finding {
    std::vector<Step> steps;
    std::vector<Aspect> aspects;

    /// The steps are in the form of `--step`.
    static Finding of(const std::string& text, const std::vector<std::string>& steps);
    /// A step of the user's that stays as it is.
    static Finding kept(const Step& step);

    bool is(std::string_view operation) const { return steps.back().operation().name == operation; }
    std::string text() const;
};

using Findings = std::vector<Finding>;

Findings operator+(Findings first, const Findings& second);
std::vector<Step> stepsOf(const Findings& findings);

/// Runs a few steps on one row of samples by their references. Nothing where a step does not take its input.
std::optional<Tensor> runOnHost(const Findings& findings, Tensor samples);

double roundToDigits(double value, int digits);

}  // namespace tl
