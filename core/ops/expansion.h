// A step that is made of other steps, as a model is.
#pragma once

#include "core/ops/chain_step.h"
#include "core/ops/computation_kinds.h"

namespace tl {

/// One of a model's tensors, under the model's own name.
struct Layer {
    enum class Kind {
        Input,
        Weights,
        /// It follows from the weights and the shapes alone, and was worked out when the model was expanded.
        Folded,
        Computed,
    };

    std::string name;
    /// The ONNX operator that makes it.
    std::string op;
    Kind kind = Kind::Computed;
    /// The layers that its operator reads.
    std::vector<std::size_t> inputs;
    /// Why it has no values. The members below count only where this is empty.
    std::string obstacle;

    /// Has its values in the model's order of axes.
    int node = 0;
    /// Has them as later layers read them: axis k in its memory is the model's axis `order[k]`.
    int innerNode = 0;
    std::vector<std::size_t> order;
    /// The steps that were added for it alone, `node` aside.
    Span steps;
    /// Set for a batch norm that is folded into a copy of the convolution before it, and so does not read
    /// that layer. This node does, and is laid out as `innerNode`.
    std::optional<int> unfoldedNode;
    /// Other runtimes approximate its function to within this, however small the result is.
    double approximation = 0;

    bool hasValues() const { return obstacle.empty(); }
};

/// Its nodes are numbered as a chain's are. Node 0 is the first input, and each further input has a step that
/// only holds its place.
struct Expansion {
    std::vector<TensorDesc> inputs;
    std::vector<ChainStep> steps;
    /// Each comes after those that it reads.
    std::vector<Layer> layers;
    /// The layer that is the step's result.
    std::size_t output = 0;
    /// The names of a classifier's classes.
    std::vector<std::string> labels;
    /// What keeps the output from being computed, if anything does.
    std::string fault;
    std::vector<std::string> warnings;

    const ChainStep& stepAt(int node) const { return steps.at(node - 1); }
    bool isInput(int node) const { return node < std::ssize(inputs); }
    const TensorDesc& descAt(int node) const {
        return isInput(node) ? inputs[node] : stepAt(node).computation->output();
    }
    std::optional<std::size_t> findLayer(std::string_view name) const;
    /// Throws UserError with the nearest name, or with why the layer has no values.
    std::size_t layerWithValues(std::string_view name) const;
    /// The most computed layers on a path from an input to that one.
    int depthOf(std::size_t layer) const;
};

/// Stands for a whole expansion in its chain. No device runs it: the engine runs the steps.
class ExpandedComputation final : public KernelFreeComputation {
public:
    explicit ExpandedComputation(std::shared_ptr<const Expansion> expansion);

    const Expansion& expansion() const { return *expansion_; }

    bool hasReference() const override { return false; }
    double reference(const TileReader& in, const Dims& at) const override;
    double absoluteError(const TileReader& /*in*/, const Dims& /*at*/) const override {
        return expansion_->layers[expansion_->output].approximation;
    }
    bool dependsOnLayout() const override { return false; }
    double flops() const override { return flops_; }
    std::int64_t bytesMoved() const override { return bytesMoved_; }
    std::vector<std::string> warnings() const override { return expansion_->warnings; }

private:
    std::shared_ptr<const Expansion> expansion_;
    double flops_ = 0;
    std::int64_t bytesMoved_ = 0;
};

/// For each node of `steps`, whether one of `wanted` is made from it.
std::vector<bool> nodesNeededFor(std::span<const ChainStep> steps, const std::vector<int>& wanted);

}  // namespace tl
