#pragma once

#include "core/engine/engine.h"

namespace tl {

/// Works out a result's statistics without reading it, where per-element steps made it from bytes: they
/// follow from how often each byte occurs. A slider's move then costs one pass less over a large picture.
class SummaryForecast {
public:
    using ResultAt = std::function<const Result*(int node)>;

    /// Counting the bytes takes longer than one summary does, so this gives nothing until it meets the same
    /// ones twice in a row.
    std::optional<Summary> of(Device& device, const Chain& chain, int node, const ResultAt& resultAt);

private:
    Digest bytesKey_;
    std::optional<Histogram> counts_;
};

}  // namespace tl
