#pragma once

#include "core/io/load.h"
#include "core/tensor/digest.h"

namespace tl {

/// Names the built-in sample wherever an input file can be named.
inline constexpr std::string_view kSampleName = "@sample";

/// `loadTensor`, or the sample.
LoadedTensor loadInput(const FileRef& file, const InputOptions& options);

/// An input with the key that its cached results go by.
struct Source {
    /// Hashes the values, so keep it off the GUI thread.
    explicit Source(Tensor values);

    Tensor tensor;
    Digest key;
};

}  // namespace tl
