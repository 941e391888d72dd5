#include "core/ops/chain_step.h"

#include <fmt/core.h>

#include "core/ops/computation_kinds.h"

namespace tl {

std::string ChainStep::label() const {
    const int counted = owner > 0 ? owner : number;
    return layer.empty() ? fmt::format("step {} ({})", counted, operation->name)
                         : fmt::format("step {} (model), layer {}", counted, layer);
}

Note ChainStep::note(NoteKind kind, std::string text) const {
    const int counted = owner > 0 ? owner : number;
    return layer.empty() ? Note{kind, std::move(text), counted, operation->name}
                         : Note{kind, fmt::format("at {}, {}", layer, text), counted, "model"};
}

const Tensor* ChainStep::loadedTensor() const {
    const auto* constant = computation ? as<ConstantTensor>(*computation) : nullptr;
    return constant ? &constant->values() : nullptr;
}

}  // namespace tl
