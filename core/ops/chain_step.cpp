#include "core/ops/chain_step.h"

#include <fmt/core.h>

#include "core/ops/computation_kinds.h"
#include "core/ops/expansion.h"
#include "core/ops/fusion/elementwise.h"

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

bool ChainStep::doesSameAs(const ChainStep& other) const {
    if (state != other.state || inputs != other.inputs) {
        return false;
    }
    if (digest == other.digest) {
        return true;
    }
    if (expansion && other.expansion) {
        // A model is the same in either precision.
        const auto fileOf = [](const ChainStep& step) {
            return std::get<Asset>(step.arguments->values().at("file")).digest;
        };
        return fileOf(*this) == fileOf(other) && expansion->output == other.expansion->output;
    }
    // Values that differ may still have no effect on this input, such as `outside` where nothing is outside.
    const auto* own = dynamic_cast<const ElementwiseComputation*>(computation.get());
    const auto* others = dynamic_cast<const ElementwiseComputation*>(other.computation.get());
    return operation == other.operation && own != nullptr && others != nullptr &&
           own->snippets() == others->snippets();
}

const Tensor* ChainStep::loadedTensor() const {
    const auto* constant = computation ? as<ConstantTensor>(*computation) : nullptr;
    return constant ? &constant->values() : nullptr;
}

}  // namespace tl
