#pragma once

#include "core/pipeline/chain.h"

namespace tl {

/// A node of a chain, or one of the tensors inside a step that is a model.
struct Address {
    int node = 0;
    std::optional<std::size_t> layer;

    bool operator==(const Address&) const = default;
};

/// A chain with each model replaced by those of its own steps that are needed, ready to be fused and tiled.
struct FlatChain {
    /// Each step's `owner` is its number in the chain that this was made from.
    Chain chain;
    /// The node for each address that was wanted.
    std::vector<int> wanted;

    /// With no address, the last step is wanted. Throws UserError for the first step that failed, unless that
    /// is a model of which only earlier layers are wanted.
    static FlatChain of(const Chain& nested, std::vector<Address> addresses = {});
};

}  // namespace tl
