#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/tensor/tensor.h"

namespace tl {

enum class Fidelity : std::uint8_t {
    Lossless,
    /// The format is lossless unless a quality is given.
    LossyOnRequest,
    Lossy,
};

struct SaveOptions {
    /// For JPEG and WebP, 1 to 100. Without it, JPEG takes 95 and WebP is lossless.
    std::optional<int> quality;
    bool replaceExisting = false;
    /// Leaves out the files that exist, to resume a numbered series.
    bool keepsExisting = false;
};

struct NamedTensor {
    std::string name;
    Tensor tensor;
};

}  // namespace tl
