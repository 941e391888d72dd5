#pragma once

#include "core/compare/expected_file.h"
#include "core/explain/memory/dump_reading.h"
#include "core/explain/remainder.h"

namespace tl {

struct Change {
    enum class Kind { Set, Insert, Input, Against };

    Kind kind = Kind::Set;
    /// In plain words.
    std::string text;
};

/// "set", "insert", "input" or "against".
std::string_view nameOf(Change::Kind kind);

struct Candidate {
    /// How much a further change must lower the error to be worth naming.
    static constexpr double kGainPerChange = 1.5;

    std::vector<Change> changes;
    Pipeline pipeline;
    // One of these two says how to read the file, where that is one of the changes.
    std::optional<Layout> againstLayout;
    std::optional<DumpReading> reading;
    /// What remains, under the file's tolerance. Nothing where the shapes differ.
    std::optional<Difference> difference;
    FormDifference form;
    /// Set for one that is listed and does not match.
    std::optional<Remainder> remainder;

    /// Infinite where the shapes differ.
    double rmse() const;
    double maxAbs() const;
    /// Such as "identical", or the error that remains.
    std::string errorText() const;
    bool matches() const { return difference && form.verdictOn(*difference) != Verdict::Different; }
    /// Those that match go by their number of changes. The others go by their error too.
    bool isBetterThan(const Candidate& other) const;
};

/// Reads the file in that layout.
Change layoutChange(const Layout& layout);

}  // namespace tl
