#pragma once

#include "core/explain/common/picture.h"

namespace tl {

/// One channel of a dump, sorted into bins by value. A straight line in each bin follows any tone curve, so
/// that pictures can be set against the dump before anything is known of its values.
class Tones {
public:
    /// Its lowest and highest values do not count, since they may be clipped.
    explicit Tones(Plane dumped);

    /// The dump's values in the units of `ours`, which has the same size. Outliers do not bend the curve.
    Plane inUnitsOf(const Plane& ours) const;
    /// The share of the variance of `ours` that the dump's values do not account for.
    double unexplainedIn(const Plane& ours) const;
    /// The weights of the channels whose sum the dump follows best. It is one channel where that does as
    /// well.
    std::vector<double> bestMixOf(const Picture& ours) const;
    /// What a value of the dump stands for in `ours`.
    double levelOf(float dumped, const Plane& ours) const;

private:
    struct BinLine {
        double slope = 0;
        double offset = NAN;
    };

    int binOf(float value) const;
    /// Only samples whose residual is within `limit` of the earlier lines count.
    std::vector<BinLine> linesTo(const Plane& ours, const std::vector<BinLine>& earlier = {},
                                 double limit = HUGE_VAL) const;
    std::vector<BinLine> robustLinesTo(const Plane& ours) const;
    Plane through(const std::vector<BinLine>& lines) const;

    Plane dumped_;
    std::vector<float> edges_;
    /// For each sample; −1 where it does not count.
    std::vector<int> bins_;
};

/// The channel of a dump that follows a picture of its size best.
struct ChannelMatch {
    int channel = 0;
    std::vector<double> weights;
    double unexplained = 1;
};

ChannelMatch bestChannelOf(const Picture& dump, const Picture& ours);

}  // namespace tl
