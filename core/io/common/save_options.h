#pragma once

#include <optional>

namespace tl {

struct SaveOptions {
    /// For JPEG and WebP, 1 to 100. Without it, JPEG takes 95 and WebP is lossless.
    std::optional<int> quality;
    bool replaceExisting = false;
    /// Leaves out the files that exist, to resume a numbered series.
    bool keepsExisting = false;
};

}  // namespace tl
