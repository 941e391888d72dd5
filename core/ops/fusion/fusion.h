#pragma once

#include <map>
#include <memory>

namespace tl {

class Computation;

/// The further inputs of a step that earlier steps of its kernel make, as a SiLU multiplies a layer's result
/// by its own sigmoid. It maps the input's place to that of the earlier step, both from 0.
using Rereads = std::map<std::size_t, std::size_t>;

/// One computation with the bits of `first` and then `second`, or null where they cannot be one kernel.
/// A kernel runs any number of per-element steps, and among them either one rearrangement or any
/// formulas. A convolution takes only formulas after it, and only those may have `rereads`. The inputs are
/// those of `first`, and then the other further ones of `second`.
std::shared_ptr<const Computation> fuse(const std::shared_ptr<const Computation>& first,
                                        const std::shared_ptr<const Computation>& second,
                                        const Rereads& rereads);

bool takesEpilogue(const Computation& computation);
bool isPerElement(const Computation& computation);

}  // namespace tl
