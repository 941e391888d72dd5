#pragma once

#include "core/explain/values/value_hints.h"

namespace tl {

/// A search uses each kind once.
enum class StageKind { Color, Curve, Range, Steps, Rounding, Sign };

/// Something that is often done to values before they are normalised.
struct ToneStage {
    StageKind kind = StageKind::Curve;
    Findings findings;
    /// How many times smaller it must make the error to be believed.
    double penalty = 1.3;
};

/// The stages worth trying on `values`, which follow the dump as `fit` says.
std::vector<ToneStage> toneStagesFor(const ValueSamples& samples, const Tensor& values, const LineFit& fit,
                                     const ValueHints& hints);

Finding signedBytes();
Finding roundedToBytes();
/// Nothing where every channel stays in its place.
Findings channelSelection(const std::vector<ChannelLine>& lines, std::int64_t channels);

/// The distinct values of a channel of the dump, where they are few.
struct Lattice {
    int count = 0;
    /// From one to the next.
    double step = 0;

    static std::optional<Lattice> of(const Plane& dumped);
};

}  // namespace tl
