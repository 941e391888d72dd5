#pragma once

#include "core/explain/values/value_samples.h"
#include "core/ops/chain_step.h"

namespace tl {

/// (x · factor − mean) / std, where x is a share of white. Each list has one value, or one for each channel.
struct Normalization {
    std::vector<double> mean{0};
    std::vector<double> deviation{1};
    std::vector<double> factor{1};
    /// Where the constants are known from, as in "as in Caffe".
    std::string origin;

    /// Of a `normalize` that is ready.
    static Normalization of(const ChainStep& step);
    /// With each constant rounded to that many digits.
    static Normalization through(const std::vector<ChannelLine>& lines, int digits);

    bool suits(std::size_t channels) const;
    ChannelLine lineOf(std::size_t channel) const;
    /// The step, for an input of that type. `type` holds its values of `to` and `arithmetic`.
    Finding finding(DType input, const std::string& typeWords, std::string_view type,
                    const std::optional<Normalization>& given) const;
};

/// The user's own constants and the famous ones, each also reversed and with a 1/255 too few or too many.
std::vector<Normalization> knownNormalizations(const std::optional<Normalization>& given);

}  // namespace tl
