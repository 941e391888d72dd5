#pragma once

#include "core/compare/layer_source.h"
#include "core/compare/tolerance.h"

namespace tl {

struct LayerVerdict {
    std::size_t layer = 0;
    /// Of the two sides' values, with whatever they inherited. It has no tolerance.
    Difference chained;
    /// Of the layer alone, on B's inputs as far as B has them. This decides the verdict.
    Difference own;
    ToleranceSummary tolerance;
    /// The RMS of its own error, as a share of that of B's values.
    double loss = 0;
    /// Whether one side has infinities or NaN, and the other has none.
    bool overflows = false;
    double ms = 0;
};

struct LayerComparison {
    /// The model's number in its chain, and what its layers' addresses start with.
    int step = 0;
    std::string prefix;
    std::shared_ptr<const Expansion> model;
    /// Those that B has, in order.
    std::vector<LayerVerdict> layers;
    /// Whether one side's floats are narrower than the other's.
    bool mixesPrecisions = false;

    /// "STEP/TENSOR".
    std::string addressOf(const LayerVerdict& verdict) const {
        return prefix + "/" + model->layers[verdict.layer].name;
    }
    // These three give null where there is none.
    const LayerVerdict* find(std::string_view name) const;
    const LayerVerdict* firstDivergent() const;
    const LayerVerdict* firstOverflowing() const;
    /// The five finite layers that lose most, the worst first.
    std::vector<const LayerVerdict*> lossiest() const;
    /// The own difference that speaks for the whole model: the first that diverges, or else the largest.
    Difference own() const;
    /// Whole sentences on the first layer that diverges and, between precisions, on overflows and losses.
    std::vector<std::string> findings() const;
};

struct LayerComparisonRequest {
    /// A model that is prepared, and its address.
    const ChainStep* step = nullptr;
    std::string prefix;
    std::vector<Tensor> inputsOfA;
    /// Empty where they are not known.
    std::vector<Tensor> inputsOfB;
    LayerSource b;
    /// Where B runs our own steps: how many of the two sides may have rounding errors. 0 for another runtime.
    int sides = 0;
    ToleranceOverride chosen;
};

/// Runs A's side on `engine`. Throws UserError, DeviceError and Cancelled.
LayerComparison compareLayers(Engine& engine, const LayerComparisonRequest& request,
                              const std::stop_token& stop = {});

/// The pipeline with each of its models in that precision.
Pipeline withPrecision(Pipeline pipeline, DType precision);

}  // namespace tl
