#include "core/ops/computation.h"

namespace tl {

Computation::Computation(const TensorDesc& input, const TensorDesc& output) : input_(input), output_(output) {
    checkedByteCount(output.shape(), sizeOf(output.dtype));
}

}  // namespace tl
