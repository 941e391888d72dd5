#pragma once

#include "core/compare/comparison.h"

namespace tl {

struct Change {
    enum class Kind { Set, Insert, Input, Against };

    Kind kind = Kind::Set;
    /// In plain words.
    std::string text;
};

struct Candidate {
    std::vector<Change> changes;
    Pipeline pipeline;
    /// The layout to read the file in, where that is one of the changes.
    std::optional<Layout> againstLayout;
    /// What remains, under the file's tolerance. Nothing where the shapes differ.
    std::optional<Difference> difference;
    FormDifference form;

    /// Infinite where the shapes differ.
    double rmse() const;
    /// Such as "identical", or the error that remains.
    std::string errorText() const;
    bool matches() const { return difference && form.verdictOn(*difference) != Verdict::Different; }
};

struct Explanation {
    /// The chain as it was given.
    Candidate given;
    /// Best first. Each comes clearly closer than the given chain does.
    std::vector<Candidate> candidates;
    int tried = 0;

    /// One sentence.
    std::string conclusion() const;
};

struct ExplainRequest {
    FileRef input;
    Pipeline pipeline;
    /// The values that the pipeline should have made.
    LoadedTensor against;
    ToleranceOverride tolerance;
    /// The layout of a flat file, where it is not the result's.
    std::optional<Layout> order;
};

/// Tries the usual causes that operations declare, alone and then in pairs, and prefers fewer changes.
/// `progress` gets how many have been tried. Throws UserError, DeviceError and Cancelled.
Explanation explain(Engine& engine, const ExplainRequest& request, const std::stop_token& stop = {},
                    const std::function<void(int)>& progress = {});

}  // namespace tl
