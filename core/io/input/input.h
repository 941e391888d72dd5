#pragma once

#include "core/base/digest.h"
#include "core/io/load.h"

namespace tl {

/// Names the built-in sample wherever an input file can be named.
inline constexpr std::string_view kSampleName = "@sample";

/// "Built-in sample", and so on. Empty where the path names none of the samples.
std::string_view titleOfSample(const std::filesystem::path& path);

inline bool isSample(const std::filesystem::path& path) {
    return !titleOfSample(path).empty();
}

/// `loadTensor`, or a sample, or a tensor of a record.
LoadedTensor loadInput(const FileRef& file, const InputOptions& options,
                       LoadPurpose purpose = LoadPurpose::Computing);

/// An input with the key that its cached results go by.
struct KeyedTensor {
    /// Hashes the values, so keep it off the GUI thread.
    explicit KeyedTensor(Tensor values);
    /// Values that follow from these and from `how`, and so need no hash of their own.
    KeyedTensor derived(Tensor values, std::string_view how) const;

    Tensor tensor;
    /// Of the type, sizes, order and values. A record is of this input if it has the same.
    Digest valuesKey;
    /// Also of the rest of the description, which results inherit.
    Digest key;
};

}  // namespace tl
