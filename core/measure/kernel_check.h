#pragma once

#include "core/engine/engine.h"

namespace tl {

/// Something that Oclgrind found in a user's kernel.
struct KernelFault {
    int step = 0;
    std::string file;
    int line = 0;
    /// Such as "invalid read of size 4 in global memory".
    std::string what;

    /// "k.cl:19: ...".
    std::string text() const;
    bool operator==(const KernelFault&) const = default;
};

struct KernelCheck {
    std::vector<KernelFault> faults;
    int checked = 0;
    /// What was left out.
    std::vector<Note> notes;
};

/// Runs each of the user's kernels under Oclgrind, on the inputs that the engine makes for it. It ends at the
/// first with faults, since that may crash a real device. Throws UserError, which says how to install
/// Oclgrind where that is missing, DeviceError and Cancelled.
KernelCheck checkKernels(Engine& engine, const Tensor& input, const Chain& chain,
                         const std::stop_token& stop);

/// What a step reads, computed from the chain's input.
std::vector<Tensor> inputsOfStep(Engine& engine, const Tensor& input, const Chain& chain,
                                 const ChainStep& step, const std::stop_token& stop);

}  // namespace tl
