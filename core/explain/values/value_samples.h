#pragma once

#include "core/explain/common/finding.h"
#include "core/explain/memory/dump_picture.h"

namespace tl {

/// The dump's channel is about slope · x + offset, where x is our channel `from` as a share of white.
struct ChannelLine {
    int from = 0;
    double slope = 1;
    double offset = 0;

    double at(double x) const { return slope * x + offset; }
};

struct LineFit {
    std::vector<ChannelLine> lines;
    /// As `ValueSamples::errorOf`, with the lines clipped to the dump's range.
    double error = HUGE_VAL;
};

/// Some pixels of ours and the dump's values at the same places, each as one row.
class ValueSamples {
public:
    enum class Use {
        /// A few pixels, without those that follow no tone curve, such as damaged ones.
        Fitting,
        /// The same, without the jump that bytes of the wrong sign make.
        FittingUnwrapped,
        /// Enough pixels to have every level.
        Tabulating,
        /// The same pixels, without that jump.
        TabulatingUnwrapped,
    };

    /// `ours` has the dump's height and width.
    ValueSamples(const Tensor& ours, const DumpPicture& dump, Use use);

    const Tensor& ours() const { return ours_; }
    const Picture& dumped() const { return dumped_; }
    /// The error that a constant would leave.
    double spread() const { return spread_; }
    /// What a channel of the dump spans.
    const Interval& rangeOf(std::size_t channel) const { return ranges_[channel]; }

    /// `values` are made from `ours`. Values at the ends of the dump's range, and outliers, do not count.
    LineFit fitLines(const Tensor& values) const;
    /// The RMS difference from the dump, without its worst hundredth, in about the size of our levels.
    double errorOf(const Picture& values) const;

private:
    Tensor ours_;
    Picture dumped_;
    std::vector<Interval> ranges_;
    /// For each channel, how much of the dump's unit one of our 255 levels is.
    std::vector<double> levels_;
    double spread_ = 0;
};

/// With values as shares of their type's white. Signed bytes keep the scale of unsigned ones.
Picture unitPictureOf(const Tensor& tensor);
double whiteOf(DType type);

}  // namespace tl
