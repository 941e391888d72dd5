#pragma once

#include "ui/evaluation/inspection_results.h"

namespace tl::ui {

/// Measures a model's layers a few at a time, on its worker's thread.
class LayerMeter {
public:
    /// Measures for a moment, and returns the report so far. Null where that report has been given in full
    /// already.
    std::shared_ptr<const LayerReport> advance(Engine& engine, const std::shared_ptr<const Expansion>& model,
                                               const std::vector<Result>& inputs);

private:
    LayerReport report_;
    std::optional<LayerRunner> runner_;
};

Digest keyOfInputs(const std::vector<Result>& inputs);

}  // namespace tl::ui
