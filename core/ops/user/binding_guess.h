#pragma once

#include "core/ops/users_kernel.h"

namespace tl {

/// `values` with a binding for each parameter from `first` on that has none, and none for what the kernel
/// lacks. It goes by the parameters' names and types. The entry, the output's type and the global size are
/// guessed too, unless set.
Values guessBindings(Values values, const KernelSignature& signature, std::size_t first,
                     const std::vector<TensorDesc>& inputs, std::string_view code);

}  // namespace tl
