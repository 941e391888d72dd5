#pragma once

#include "core/ops/arguments.h"

namespace tl {

class Computation;

/// A named set of values.
struct Preset {
    std::string_view name;
    std::string_view help;
    Values values;
};

/// A change that often explains a mismatch.
struct CandidateChange {
    /// In plain words.
    std::string text;
    Values values;
};

struct Operation {
    std::string_view name;
    std::string_view title;
    /// One line.
    std::string_view help;
    /// Everyday words that should find it, separated by spaces.
    std::string_view keywords;
    std::vector<const Parameter*> parameters;
    /// A step takes from one input up to this many. With 0, it takes none.
    std::size_t mostInputs = 1;
    /// What the inputs are called, where they have names.
    std::vector<std::string_view> inputNames;
    std::vector<Preset> presets;
    /// Further entries for "Add step", named by a title, with values that show an effect at once.
    std::vector<Preset> recipes;

    /// Throws UserError that says why the step cannot take its input, and what would mend it. Null for an
    /// operation that the chain expands into other steps.
    std::shared_ptr<const Computation> (*prepare)(const Arguments&) = nullptr;
    /// Values that suit the input of a newly added step, where the defaults do not.
    Values (*suggest)(const TensorDesc& input) = nullptr;

    // What `explain` tries, beside the parameters that are suspects.
    bool explainTriesPresets = false;
    std::vector<CandidateChange> (*alternatives)(const Arguments&) = nullptr;
    /// Steps of this kind that are worth inserting before a tensor goes on.
    std::vector<CandidateChange> (*insertions)(const TensorDesc& input) = nullptr;

    /// Where set, it stands for any key that the table lacks; a file of the step's says which there are.
    const Parameter* declaredParameter = nullptr;
    /// Its steps run code from a file, so a pipeline from elsewhere needs the user's consent.
    bool runsUsersCode = false;

    /// Whether kernels of ours compute it, so that it has a reference to be tested against.
    bool hasReference() const { return prepare != nullptr && !runsUsersCode && mostInputs > 0; }

    /// These throw UserError with the nearest name.
    const Parameter& parameter(std::string_view key) const;
    const Preset& preset(std::string_view presetName) const;

    /// Whether `values` meet the parameter's `onlyWith`.
    bool conditionHolds(const Parameter& row, const Values& values) const;
};

/// Every operation, in the order of menus.
const std::vector<const Operation*>& allOperations();
/// Throws UserError with the nearest name.
const Operation& findOperation(std::string_view name);

}  // namespace tl
