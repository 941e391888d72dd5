#pragma once

#include "core/pipeline/pipeline.h"

namespace tl {

struct SelfTestCase {
    Step step;
    TensorDesc input;
};

/// Steps on small inputs that reach each of the operation's kernels. The first two, which have its defaults
/// on a u8 and an f32 picture, do not suit every operation.
std::vector<SelfTestCase> selfTestCasesOf(const Operation& operation);

}  // namespace tl
