#pragma once

#include "core/compare/difference.h"
#include "core/io/load.h"

// A file that a result is compared with.
namespace tl {

/// What sets a file apart from a result, whatever their values.
struct FormDifference {
    /// Its elements lie in another order, and nobody said so. A program that took it for the result would be
    /// wrong.
    bool hasOtherLayout = false;
    bool hasOtherType = false;

    Verdict verdictOn(const Difference& values) const;
    /// As `nameOf` the verdict, or such as "same values, other layout".
    std::string_view wordsFor(const Difference& values) const;
};

/// A file's values, with their axes named so that they can be matched with a result's.
struct Expected {
    Operand values;
    bool hasOtherLayout = false;

    FormDifference formAgainst(const Operand& result) const {
        return {hasOtherLayout, values.typeName() != result.typeName()};
    }
};

/// Whether it is one row or one column, as a flat array and a text file of one number a line are.
bool isFlat(const TensorDesc& desc);

/// Loads for a comparison. A flat file has no axes for `options.layout` to name, so it loads without.
LoadedTensor loadExpected(const FileRef& file, const InputOptions& options);

/// A flat file, and one whose layout is only guessed, is read in the result's own order where it fits that.
/// With `order`, any file of the right count is read in that layout.
Expected readAgainst(const LoadedTensor& file, const TensorDesc& result,
                     const std::optional<Layout>& order = {});

}  // namespace tl
