#pragma once

#include <memory>

namespace tl {

class Computation;

/// One computation with the bits of `first` and then `second`, or null where they cannot be one kernel.
/// A kernel runs any number of per-element steps, and among them either one rearrangement or any
/// formulas. A convolution takes only formulas after it. Its inputs are those of `first`, and then the
/// further ones of `second`.
std::shared_ptr<const Computation> fuse(const std::shared_ptr<const Computation>& first,
                                        const std::shared_ptr<const Computation>& second);

bool takesEpilogue(const Computation& computation);
bool isPerElement(const Computation& computation);

}  // namespace tl
