#pragma once

#include <string>
#include <vector>

#include "core/tensor/tensor_desc.h"

namespace tl {

struct DeclaredParameter {
    std::string name;
    double fallback = 0;
    Interval slider;
};

/// What the "// @..." lines of a user's kernel declare.
struct KernelHeader {
    std::vector<DeclaredParameter> parameters;
    TensorDesc output;

    /// With `isStrict`, it throws UserError that names the line. Otherwise such a line is taken for a
    /// comment, as Doxygen's are.
    static KernelHeader parse(std::string_view text, const TensorDesc& input, bool isStrict);
};

}  // namespace tl
